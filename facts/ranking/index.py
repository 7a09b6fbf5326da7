"""Score documents against a query, and find those that nearly repeat a statement."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from itertools import accumulate, chain

import numpy as np
from numpy.typing import NDArray

from facts.ranking.documents import Document, Vector, document_text, embedding_text
from facts.ranking.segments import Segment, changed
from facts.ranking.table import Matches, Table, hashed
from facts.ranking.terms import terms

__all__ = ["Document", "Index", "document_text", "embedding_text"]

Scores = NDArray[np.float32]

_SATURATION = 1.2
_LENGTH_PENALTY = 0.75
_KEYWORD_WEIGHT = 0.1
_COSINE_FLOOR = 0.1
_NEAR_COSINE = 0.7
_NEAR_OVERLAP = 0.6


class Index:
    """An immutable snapshot, safe to share between threads. `ids` is aligned with the scores."""

    def __init__(self, documents: Iterable[Document] = ()) -> None:
        self._hold(changed([], documents, ()))

    def _hold(self, segments: list[Segment]) -> None:
        self._segments = segments
        self.ids: Sequence[Hashable] = tuple(chain.from_iterable(s.ids for s in segments))

    def updated(self, added: Sequence[Document], removed: Collection[Hashable]) -> "Index":
        """A new index. An added id replaces its namesake; an unknown removed id is ignored."""
        index = Index()
        index._hold(changed(self._segments, added, removed))
        return index

    def scores(self, query: str, vector: Vector | None) -> Scores:
        """Relevance from 0 (unrelated) to about 1. A good match is 0.3 to 0.7."""
        if not self.ids:
            return np.zeros(0, np.float32)
        tables = [segment.texts for segment in self._segments]
        keyword = _bm25(tables, query)
        if vector is None:
            return keyword * 0.5
        cosines = _cosines(tables, vector)
        related = (keyword > 0) | (cosines >= _COSINE_FLOOR)
        return (cosines.clip(0) + _KEYWORD_WEIGHT * keyword) * related

    def near(self, text: str, vector: Vector | None, limit: int = 5) -> list[Hashable]:
        """The documents that a statement may repeat or contradict, closest first."""
        if not self.ids:
            return []
        tables = [segment.statements for segment in self._segments]
        wanted = sorted(set(terms(text)))
        shared = np.bincount(_matches(tables, wanted).rows, minlength=len(self.ids))
        lengths = np.concatenate([table.lengths for table in tables])
        closeness = shared / np.sqrt((lengths * len(wanted)).clip(1)) / _NEAR_OVERLAP
        if vector is not None:
            closeness = np.maximum(closeness, _cosines(tables, vector) / _NEAR_COSINE)
        rows = np.flatnonzero(closeness >= 1)
        return [self.ids[row] for row in rows[np.argsort(-closeness[rows])][:limit]]


def _bm25(tables: Sequence[Table], query: str) -> Scores:
    found = _matches(tables, sorted(set(terms(query))))
    lengths = np.concatenate([table.lengths for table in tables])
    if not len(found.rows):
        return np.zeros(len(lengths), np.float32)
    holders = np.bincount(found.terms)
    rarity = np.log1p((len(lengths) - holders + 0.5) / (holders + 0.5))
    damping = _SATURATION * (1 - _LENGTH_PENALTY + _LENGTH_PENALTY * lengths / lengths.mean())
    gains = rarity[found.terms] * found.counts / (found.counts + damping[found.rows])
    totals = np.bincount(found.rows, gains, len(lengths))
    return (totals / totals.max()).astype(np.float32)


def _matches(tables: Sequence[Table], wanted: Sequence[str]) -> Matches:
    keys = hashed(wanted)
    firsts = accumulate((len(table.lengths) for table in tables), initial=0)
    parts = [table.matches(keys, first) for table, first in zip(tables, firsts, strict=False)]
    return Matches(*map(np.concatenate, zip(*parts, strict=True)))


def _cosines(tables: Sequence[Table], vector: Vector) -> Scores:
    return np.concatenate([table.cosines(vector) for table in tables])
