from memoryportal.context.models.index import CodeIndex, IndexedFile, Passage
from memoryportal.context.models.spaces import Source, SourcePassage, Space

__all__ = ["CodeIndex", "IndexedFile", "Passage", "Source", "SourcePassage", "Space"]
