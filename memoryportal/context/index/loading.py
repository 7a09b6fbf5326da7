"""Each process's copy of an index, kept in step by file. It holds no text of a passage."""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from typing import NamedTuple, cast
from uuid import UUID

from facts import semantics
from facts.ranking.index import Document, Index
from memoryportal.context.index.recipes import loaded_vector, recipe, searched_text
from memoryportal.context.models import CodeIndex, Passage

# The copies that were used longest ago are dropped past this many passages in all.
KEPT_PASSAGES = 100_000
FILES_AT_ONCE = 200


class Place(NamedTuple):
    passage: int
    file: int
    path: str
    blob: str


class _Copy:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.version = -1
        self.files: set[int] = set()
        self.ranking = Index()

    def catch_up(self, index: CodeIndex, made_by: str) -> None:
        files = set(index.files.values_list("pk", flat=True))
        gone = [place for place in places_in(self.ranking) if place.file not in files]
        ranking, new = self.ranking.updated([], gone), sorted(files - self.files)
        for at in range(0, len(new), FILES_AT_ONCE):
            ranking = ranking.updated(_documents(new[at : at + FILES_AT_ONCE], made_by), ())
        self.version, self.files, self.ranking = index.version, files, ranking


_copies: OrderedDict[tuple[UUID, str], _Copy] = OrderedDict()
_keeping = threading.Lock()


def ranking_of(index: CodeIndex) -> Index:
    made_by = recipe(with_model=semantics.embedder() is not None)
    with _keeping:
        copy = _copies.setdefault((index.key, made_by), _Copy())
        _copies.move_to_end((index.key, made_by))
        while len(_copies) > 1 and _passages_held() > KEPT_PASSAGES:
            _copies.popitem(last=False)
    with copy.lock:
        if copy.version < index.version:
            copy.catch_up(index, made_by)
        return copy.ranking


def places_in(ranking: Index) -> Sequence[Place]:
    return cast(Sequence[Place], ranking.ids)


def forget(key: UUID) -> None:
    with _keeping:
        for held in [held for held in _copies if held[0] == key]:
            del _copies[held]


def _passages_held() -> int:
    return sum(len(copy.ranking.ids) for copy in _copies.values())


def _documents(files: list[int], made_by: str) -> list[Document]:
    """Another model's vectors are passed over, and keywords find those passages meanwhile."""
    fields = ("pk", "file", "file__path", "file__blob", "file__recipe", "text", "vector")
    rows = Passage.objects.filter(file__in=files).values_list(*fields)
    return [
        Document(
            Place(id, file, path, blob),
            searched_text(path, text),
            loaded_vector(bytes(vector)) if its_recipe == made_by else None,
        )
        for id, file, path, blob, its_recipe, text, vector in rows
    ]
