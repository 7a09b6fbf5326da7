"""Searching a repository's index, as of the last fetch and under today's exclusions."""

import heapq
import posixpath
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from facts import semantics
from facts.mirrors.reading import Code, code_at
from memoryportal.context.index.loading import Place, places_in, ranking_of
from memoryportal.context.index.status import State, Status, basis_of, status_of
from memoryportal.context.models import CodeIndex, Passage
from policies import access
from policies.actors import Actor
from policies.errors import Conflict, Forbidden
from policies.globs import matcher
from policies.models import Repository
from policies.standing import Standing
from policies.vocabulary import Kind, Right

DEFAULT_LIMIT = 10
MAX_LIMIT = 50
# Each further passage of one file counts this much less, so that no file takes every place.
SAME_FILE = 0.8


class Hit(NamedTuple):
    path: str
    start: int
    end: int
    text: str
    score: float


@dataclass(frozen=True)
class Found:
    """Every hit's lines are those of `commit`."""

    hits: list[Hit]
    commit: str | None
    status: Status


def search(
    actor: Actor,
    repository: Repository,
    query: str,
    *,
    paths: Sequence[str] = (),
    limit: int = DEFAULT_LIMIT,
) -> Found:
    """The best passages first. `paths` narrows them to some files and folders."""
    require_reading(actor, repository)
    status = _usable_status(repository)
    index = CodeIndex.objects.filter(repository=repository).first()
    code = code_at(repository)
    if index is None or code.commit is None:
        return Found([], code.commit, status)
    ranking = ranking_of(index)
    scores, places = ranking.scores(query, semantics.query_vector(query)), places_in(ranking)
    rows = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)].tolist()
    is_shown = _filter(code, index, paths)
    ranked = ((float(scores[row]), places[row]) for row in rows)
    best = _varied((one for one in ranked if is_shown(one[1].path, one[1].blob)), limit)
    passages = Passage.objects.defer("vector").in_bulk([place.passage for _, place in best])
    hits = [
        Hit(place.path, passage.start, passage.end, passage.text, round(score, 4))
        for score, place in best
        if (passage := passages.get(place.passage))
    ]
    return Found(hits, code.commit, status)


def require_reading(actor: Actor, repository: Repository) -> None:
    """An agent reads code through the portal only where it may have the facts."""
    access.require(actor, repository, Right.READ_FACTS)
    if actor.is_agent:
        Standing.of(actor, repository).require(Kind.FACTS)


def has_any_index(actor: Actor) -> bool:
    return access.repositories(actor).filter(index=True).exists()


def _usable_status(repository: Repository) -> Status:
    status = status_of(repository)
    where = {"level": "repository", "fix_url": repository.policy_url}
    if status.state == State.OFF:
        raise Forbidden(status.detail, code="index_disabled", **where)
    if status.state == State.REFUSED:
        raise Conflict(status.detail, code="index_too_large", **where)
    return status


def _filter(code: Code, index: CodeIndex, paths: Sequence[str]) -> Callable[[str, str], bool]:
    is_excluded = matcher(code.excluded_paths)
    plain = {posixpath.normpath(path.replace("\\", "/")).strip("/") for path in paths}
    folders = ("",) if not plain or plain & {"", "."} else tuple(f"{path}/" for path in plain)
    # Until the build has caught up, a file that has changed since would have the wrong lines.
    blobs = None if index.basis == basis_of(code) else _blobs(code, code.excluded_paths)

    @cache
    def is_shown(path: str, blob: str) -> bool:
        is_current = blobs is None or blobs.get(path) == blob
        return is_current and f"{path}/".startswith(folders) and not is_excluded(path)

    return is_shown


@lru_cache(maxsize=4)
def _blobs(code: Code, excluded_paths: tuple[str, ...]) -> Mapping[str, str]:
    with code.tree() as tree:
        assert tree is not None
        return {path: blob.id for path in tree.paths() if (blob := tree.blob(path))}


def _varied(ranked: Iterable[tuple[float, Place]], limit: int) -> list[tuple[float, Place]]:
    best: list[tuple[float, Place]] = []
    seen: Counter[int] = Counter()
    for score, place in ranked:
        if len(best) == limit and score <= best[0][0]:
            break
        add = heapq.heappushpop if len(best) == limit else heapq.heappush
        add(best, (score * SAME_FILE ** seen[place.file], place))
        seen[place.file] += 1
    return sorted(best, key=lambda one: (-one[0], one[1].path))
