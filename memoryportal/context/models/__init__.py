from memoryportal.context.models.index import CodeIndex, IndexedFile, Passage

__all__ = ["CodeIndex", "IndexedFile", "Passage"]
