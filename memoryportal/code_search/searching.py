"""Searches a repository's index, as of the last fetch and under the current exclusions."""

import heapq
import posixpath
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from facts.mirrors.reading import RepositoryCode, code_at
from facts.ranking.index import Index, Scores
from facts.search import semantics
from memoryportal.code_search.cache import PassageLocation, cached_ranking, locations_in
from memoryportal.code_search.models import CodeIndex, Passage
from memoryportal.code_search.status import IndexProgress, IndexState, status_of
from policies import access
from policies.actors import Actor
from policies.deciding import read
from policies.effective_policy import EffectivePolicy
from policies.errors import Conflict, Forbidden
from policies.models import Repository
from policies.vocabulary import Kind, Right

DEFAULT_LIMIT = 10
MAX_LIMIT = 50
# Each further passage of one file counts this much less, so that one file cannot fill the results.
SAME_FILE = 0.8
# Extra weight for keywords, because exact names matter more in code than in prose.
MORE_KEYWORD = 0.75


class Hit(NamedTuple):
    path: str
    start: int
    end: int
    text: str
    score: float


@dataclass(frozen=True)
class SearchResult:
    """Search results. Their line numbers refer to `commit`."""

    hits: list[Hit]
    commit: str | None
    status: IndexProgress


@read
def search(
    actor: Actor,
    repository: Repository,
    query: str,
    *,
    paths: Sequence[str] = (),
    limit: int = DEFAULT_LIMIT,
) -> SearchResult:
    """The best passages first. `paths` narrows them to some files and folders."""
    require_code_access(actor, repository)
    status = _usable_status(repository)
    index = CodeIndex.objects.filter(repository=repository).first()
    code = code_at(repository)
    if index is None or code.commit is None:
        return SearchResult([], code.commit, status)
    ranking = cached_ranking(index)
    scores, places = _scores(ranking, query), locations_in(ranking)
    rows = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)].tolist()
    is_shown = _filter(code, paths)
    ranked = ((float(scores[row]), places[row]) for row in rows)
    best = _diversified((one for one in ranked if is_shown(one[1])), limit)
    passages = Passage.objects.defer("vector").in_bulk([place.passage for _, place in best])
    hits = [
        Hit(place.path, passage.start, passage.end, passage.text, round(score, 4))
        for score, place in best
        if (passage := passages.get(place.passage))
    ]
    return SearchResult(hits, code.commit, status)


def require_code_access(actor: Actor, repository: Repository) -> None:
    """Refuse unless the actor may read the code. For an agent, policy must allow its facts."""
    access.require(actor, repository, Right.READ_FACTS)
    if actor.is_agent:
        EffectivePolicy.of(actor, repository).require(Kind.FACTS)


def has_any_index(actor: Actor) -> bool:
    indexed = access.repositories(actor).filter(index=True)
    if not (is_any := indexed.exists()) or not actor.is_agent:
        return is_any
    policy = EffectivePolicy.of(actor)
    return any(
        replace(policy, repository=one).verdict(Kind.FACTS).allowed
        for one in indexed.select_related("organization__enterprise")
    )


def _usable_status(repository: Repository) -> IndexProgress:
    status = status_of(repository)
    where = {"level": "repository", "fix_url": repository.policy_url}
    if status.state == IndexState.OFF:
        raise Forbidden(status.detail, code="index_disabled", **where)
    if status.state == IndexState.REFUSED:
        raise Conflict(status.detail, code="index_too_large", **where)
    return status


def _scores(ranking: Index, query: str) -> Scores:
    keyword, vector = ranking.scores(query, None), semantics.query_vector(query)
    if vector is None:
        return keyword
    both = ranking.scores(query, vector) + MORE_KEYWORD * keyword
    return np.asarray(both / (1 + MORE_KEYWORD), np.float32)


def _filter(code: RepositoryCode, paths: Sequence[str]) -> Callable[[PassageLocation], bool]:
    plain = {posixpath.normpath(path.replace("\\", "/")).strip("/") for path in paths}
    folders = ("",) if not plain or plain & {"", "."} else tuple(f"{path}/" for path in plain)
    # The build may lag behind: a file that has changed since, or is excluded now, is left out.
    blobs = _blobs(code, code.excluded_paths)
    return lambda place: (
        blobs.get(place.path) == place.blob and f"{place.path}/".startswith(folders)
    )


@lru_cache(maxsize=16)
def _blobs(code: RepositoryCode, excluded_paths: tuple[str, ...]) -> Mapping[str, str]:
    """Map each path to its blob id. `excluded_paths` is only part of the cache key."""
    with code.tree() as tree:
        assert tree is not None
        return {path: blob.id for path in tree.paths() if (blob := tree.blob(path))}


def _diversified(
    ranked: Iterable[tuple[float, PassageLocation]], limit: int
) -> list[tuple[float, PassageLocation]]:
    best: list[tuple[float, PassageLocation]] = []
    seen: Counter[int] = Counter()
    for score, place in ranked:
        if len(best) == limit and score <= best[0][0]:
            break
        add = heapq.heappushpop if len(best) == limit else heapq.heappush
        add(best, (score * SAME_FILE ** seen[place.file], place))
        seen[place.file] += 1
    return sorted(best, key=lambda one: (-one[0], one[1].path))
