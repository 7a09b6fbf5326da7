"""Searching a repository's index, as of the last fetch and under today's exclusions."""

import heapq
import posixpath
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from facts import semantics
from facts.mirrors.reading import Code, code_at
from facts.ranking.index import Index, Scores
from memoryportal.context.index.loading import Place, places_in, ranking_of
from memoryportal.context.index.status import State, Status, status_of
from memoryportal.context.models import CodeIndex, Passage
from policies import access
from policies.actors import Actor
from policies.errors import Conflict, Forbidden
from policies.models import Repository
from policies.standing import Standing
from policies.vocabulary import Kind, Right

DEFAULT_LIMIT = 10
MAX_LIMIT = 50
# Each further passage of one file counts this much less, so that no file takes every place.
SAME_FILE = 0.8
# In code a name says more than in a sentence, so keywords get this on top of their usual weight.
MORE_KEYWORD = 0.75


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
    scores, places = _scores(ranking, query), places_in(ranking)
    rows = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)].tolist()
    is_shown = _filter(code, paths)
    ranked = ((float(scores[row]), places[row]) for row in rows)
    best = _varied((one for one in ranked if is_shown(one[1])), limit)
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
    indexed = access.repositories(actor).filter(index=True)
    if not (is_any := indexed.exists()) or not actor.is_agent:
        return is_any
    standing = Standing.of(actor)
    return any(
        replace(standing, repository=one).verdict(Kind.FACTS).allowed
        for one in indexed.select_related("organization__enterprise")
    )


def _usable_status(repository: Repository) -> Status:
    status = status_of(repository)
    where = {"level": "repository", "fix_url": repository.policy_url}
    if status.state == State.OFF:
        raise Forbidden(status.detail, code="index_disabled", **where)
    if status.state == State.REFUSED:
        raise Conflict(status.detail, code="index_too_large", **where)
    return status


def _scores(ranking: Index, query: str) -> Scores:
    keyword, vector = ranking.scores(query, None), semantics.query_vector(query)
    if vector is None:
        return keyword
    both = ranking.scores(query, vector) + MORE_KEYWORD * keyword
    return np.asarray(both / (1 + MORE_KEYWORD), np.float32)


def _filter(code: Code, paths: Sequence[str]) -> Callable[[Place], bool]:
    plain = {posixpath.normpath(path.replace("\\", "/")).strip("/") for path in paths}
    folders = ("",) if not plain or plain & {"", "."} else tuple(f"{path}/" for path in plain)
    # The build may lag behind: a file that has changed since, or is excluded now, is not here.
    blobs = _blobs(code, code.excluded_paths)
    return lambda place: (
        blobs.get(place.path) == place.blob and f"{place.path}/".startswith(folders)
    )


@lru_cache(maxsize=16)
def _blobs(code: Code, excluded_paths: tuple[str, ...]) -> Mapping[str, str]:
    """The patterns are there for the cache's key. The tree applies them."""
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
