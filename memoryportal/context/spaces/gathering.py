"""The passages that a question is put to: a space's own text, and the code of its branches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from facts import semantics
from facts.ranking.documents import Vector
from facts.ranking.index import Document, Index
from memoryportal.context.chunking import chunks, may_be_text
from memoryportal.context.index import searching
from memoryportal.context.index.recipes import loaded_vector, recipe
from memoryportal.context.index.status import State, status_of
from memoryportal.context.models.spaces import Source, SourceKind, SourcePassage
from memoryportal.context.spaces import limits
from memoryportal.context.spaces.branches import Branch, within
from policies.actors import Actor


@dataclass(frozen=True)
class Piece:
    source: Source
    text: str
    path: str = ""
    start: int | None = None
    end: int | None = None
    vector: Vector | None = field(default=None, compare=False)


@dataclass
class Gathered:
    unscored: list[Piece] = field(default_factory=list)
    # From a repository's index, which has scored them already.
    scored: dict[Piece, float] = field(default_factory=dict)
    files_unread: int = 0


def own_text(sources: Sequence[Source]) -> list[Piece]:
    """Another model's vectors are passed over."""
    made_by = recipe(with_model=semantics.embedder() is not None)
    by_id = {source.pk: source for source in sources}
    rows = SourcePassage.objects.filter(source__in=by_id).order_by("source", "pk")
    return [
        Piece(by_id[id], text, vector=loaded_vector(bytes(vector)) if its == made_by else None)
        for id, text, vector, its in rows.values_list("source", "text", "vector", "recipe")
    ]


def code_of(actor: Actor, branch: Branch, query: str, share: float) -> Gathered:
    """From the index where it serves. Otherwise this `share` of what one question may read."""
    is_default = branch.code.commit == branch.default.commit
    state = status_of(branch.repository).state if query and is_default else State.OFF
    found = Gathered()
    if state in (State.READY, State.BUILDING):
        found.scored = dict(_searched(actor, branch, query))
    if state != State.READY:
        paths = [path for path, size in branch.sizes.items() if may_be_text(path, size)]
        chosen = _chosen(branch, paths, query, share)
        found.unscored, found.files_unread = _read(branch, chosen), len(paths) - len(chosen)
    return found


def _searched(actor: Actor, branch: Branch, query: str) -> Iterator[tuple[Piece, float]]:
    paths = [source.path for source in branch.sources]
    found = searching.search(
        actor, branch.repository, query, paths=paths, limit=searching.MAX_LIMIT
    )
    for hit in found.hits:
        if source := _source_of(branch, hit.path):
            yield Piece(source, hit.text, hit.path, hit.start, hit.end), hit.score


def _chosen(branch: Branch, paths: list[str], query: str, share: float) -> list[str]:
    """Files that were added by name, then those whose paths fit the query, then the shallowest."""
    named = {source.path for source in branch.sources if source.kind == SourceKind.FILE}
    files, room = max(int(limits.FILES_READ * share), 1), limits.BYTES_READ * share
    fit = {}
    if query and (len(paths) > files or sum(map(branch.sizes.__getitem__, paths)) > room):
        index = Index(Document(path, path) for path in paths)
        fit = dict(zip(index.ids, np.negative(index.scores(query, None)).tolist(), strict=True))
    chosen: list[str] = []
    for path in sorted(paths, key=lambda one: (one not in named, fit.get(one, 0), one.count("/"))):
        if len(chosen) < files and branch.sizes[path] <= room:
            chosen.append(path)
            room -= branch.sizes[path]
    return chosen


def _read(branch: Branch, paths: list[str]) -> list[Piece]:
    with branch.code.tree() as tree:
        return [
            Piece(source, chunk.text, path, chunk.start, chunk.end)
            for path, data in (tree.read_many(paths) if tree else ())
            if (source := _source_of(branch, path))
            for chunk in chunks(path, data)
        ]


def _source_of(branch: Branch, path: str) -> Source | None:
    return next((source for source in branch.sources if within([path], [source.path])), None)
