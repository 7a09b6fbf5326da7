"""Checks facts against a working tree within a hook's time.

Most evidence is found in the file that it cites, which is quick. The rest needs a search of the
whole tree. A hook waits for that only until its deadline, and keeps the results on disk by blob id.
In a large tree, this module also runs as a program that does those searches for all facts.
"""

import json
import os
import sys
import time
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from hashlib import sha1
from pathlib import Path
from threading import TIMEOUT_MAX, Thread

from facts import limits
from facts.citations import InvalidCitation, Location, State, WorkingTree, locate, overall
from facts.citations.locating import DELIVERED
from facts.delivery.checking import CheckCache, Checker, StoredEvidence
from facts.delivery.packing import Candidate
from facts.types import Json
from memoryportal.client.files import replace_file, state_folder
from memoryportal.client.hooks.changes import status
from memoryportal.client.hooks.session_state import digest
from memoryportal.client.processes import start_detached
from memoryportal.client.recall import RemoteRecall
from memoryportal.client.workspace import Workspace

VERSION = 1
# In a tree with more files than this, searches are also made ahead, in the background.
LARGE_TREE = 500
_MODULE = f"{__package__}.checks"
BACKGROUND_PAUSE_SECONDS = 600


class TimedChecks:
    """Finds a recall's evidence, and gives `remote` a checker that has the results."""

    def __init__(self, workspace: Workspace, remote: RemoteRecall) -> None:
        self._workspace, self._remote = workspace, remote
        self._found: dict[int, tuple[Location, ...]] = {}

    def ready(self, candidates: Sequence[Candidate], due: float) -> list[Candidate]:
        """Those that could be judged by `due`, a time on the monotonic clock."""
        tree = self._remote.tree
        if tree is None:
            return list(candidates)
        sets = {one.id: one for candidate in candidates for one in _evidence_of(candidate)}
        # Outside a sparse cone, files come from git: one read for all, and not one for each fact.
        cited = {item["path"] for one in sets.values() for item in one.items if "path" in item}
        deque(tree.read_many(cited), maxlen=0)
        for one in sets.values():
            with suppress(_NeedsSearch):
                self._found[one.id] = self._cache.get(one) or _in_cited_files(tree, one)
        if waiting := [one for one in candidates if not self._is_ready(one)]:
            unsettled = {s.id: s for one in waiting for s in _evidence_of(one)}
            wanted = [one for one in unsettled.values() if one.id not in self._found]
            search = Thread(target=self._search, args=(tree, wanted), daemon=True)
            search.start()
            search.join(min(max(due - time.monotonic(), 0), TIMEOUT_MAX))
            self.search_ahead()
        # One copy, since a search that is late may still add to the results.
        self._found = found = dict(self._found)
        ready = [one for one in candidates if self._is_ready(one)]
        known = {id: found.get(id) or _unchecked(one) for id, one in sets.items()}
        self._remote.checker = Checker(tree, CheckCache(known), _redact)
        return ready

    def search_ahead(self) -> None:
        """In a large tree, start the background search, unless this commit has had one lately."""
        tree = self._remote.tree
        if tree and self._cache.is_search_due() and len(tree.names()) > LARGE_TREE:
            self._cache.save({}, searched_at=time.time())
            start_detached(_MODULE, {"root": str(tree.root), "repo": self._remote.reply["repo"]})

    def _is_ready(self, candidate: Candidate) -> bool:
        """One verified set is enough, unless another fact has replaced this one."""
        own = (self._found.get(one.id, ()) for one in candidate.evidence_sets)
        is_verified = any(overall(found) in DELIVERED for found in own)
        if is_verified and candidate.memory["status"] != "replaced":
            return True
        return all(one.id in self._found for one in _evidence_of(candidate))

    def _search(self, tree: WorkingTree, sets: Sequence[StoredEvidence]) -> None:
        results = self._found
        with suppress(OSError):
            # Assertions go first: their results are not kept, so no later hook is quicker.
            for has_assertion in (True, False):
                alike = [one for one in sets if one.has_assertion == has_assertion]
                items = iter(locate(tree, [item for one in alike for item in one.evidence]))
                found = {one: tuple(next(items) for _ in one.items) for one in alike}
                results.update({one.id: locations for one, locations in found.items()})
            if found:
                self._cache.keep(found, set(status(self._workspace.require_checkout())[1]))

    @cached_property
    def _cache(self) -> "_SearchCache":
        assert self._remote.tree
        return _SearchCache(self._remote.tree, self._remote.reply["excluded_paths"])


class _SearchCache:
    """Results of searches in one checkout: paths, line numbers and hashes, and no text.

    A result holds at the same commit, while the cited and the found files have the same blob ids.
    """

    def __init__(self, tree: WorkingTree, excluded: Sequence[str]) -> None:
        self._tree = tree
        self._file = state_folder() / "checks" / f"{digest([VERSION, tree.root, excluded])}.json"
        self._saved = self._read()

    def get(self, stored: StoredEvidence) -> tuple[Location, ...]:
        result = self._saved.get("results", {}).get(digest(stored.items))
        if not result or self._saved["commit"] != self._tree.commit:
            return ()
        found = tuple(Location(State(state), *place) for state, *place in result["locations"])
        return found if result["blobs"] == self._blob_ids(stored, found) else ()

    def keep(self, found: dict[StoredEvidence, tuple[Location, ...]], dirty: set[str]) -> None:
        results = {}
        for stored, locations in found.items():
            # Only cited text is known to depend on the files that it names and on nothing else.
            is_text = all("lines" in item or "content" in item for item in stored.items)
            # Code that has just left its file may be about to arrive in another.
            is_moving = any(one.state == State.missing and one.path in dirty for one in locations)
            if is_text and not is_moving:
                places = [[one.state, one.path, one.start, one.end] for one in locations]
                blobs = self._blob_ids(stored, locations)
                results[digest(stored.items)] = {"locations": places, "blobs": blobs}
        self.save(results)

    def is_search_due(self) -> bool:
        is_recent = time.time() - self._saved.get("searched_at", 0) < BACKGROUND_PAUSE_SECONDS
        return not (is_recent and self._saved["commit"] == self._tree.commit)

    def save(self, results: Json, **fields: object) -> None:
        saved = self._read()
        if saved.get("commit", "") != self._tree.commit:
            saved = {"commit": self._tree.commit, "results": {}}
        self._saved = saved | fields | {"results": saved["results"] | results}
        with suppress(OSError):
            replace_file(self._file, json.dumps(self._saved).encode())

    def _read(self) -> Json:
        with suppress(OSError, ValueError):
            return dict(json.loads(self._file.read_bytes()))
        return {}

    def _blob_ids(self, stored: StoredEvidence, found: Sequence[Location]) -> list[str]:
        paths = sorted({*(item["path"] for item in stored.items), *(one.path for one in found)})
        files = dict(self._tree.read_many(paths))
        return [_blob_id(files[path]) if path in files else "" for path in paths]


class _NeedsSearch(Exception):
    pass


class _CitedFilesOnly:
    """A tree that refuses to list its files, so that a search stops before it begins."""

    commit = None

    def __init__(self, tree: WorkingTree) -> None:
        self._tree = tree

    def paths(self) -> list[str]:
        raise _NeedsSearch

    def read(self, path: str) -> bytes | None:
        return self._tree.read(path)

    def read_many(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        return self._tree.read_many(paths)

    def refusal(self, path: str) -> InvalidCitation:
        return self._tree.refusal(path)


def _in_cited_files(tree: WorkingTree, stored: StoredEvidence) -> tuple[Location, ...]:
    return tuple(locate(_CitedFilesOnly(tree), stored.evidence))


def _evidence_of(candidate: Candidate) -> Collection[StoredEvidence]:
    return [*candidate.evidence_sets, *candidate.successors, *candidate.predecessors]


def _unchecked(stored: StoredEvidence) -> tuple[Location, ...]:
    return tuple(Location(State.unchecked, "", None, None) for _ in stored.items)


def _blob_id(data: bytes) -> str:
    return sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


def _redact(lines: str) -> str:
    from facts.secrets import redact

    return redact(lines, quick=True)


def _search_for_all(job: Json) -> None:
    if hasattr(os, "nice"):
        os.nice(10)
    workspace = Workspace.here(job["repo"])
    workspace.cwd = Path(job["root"])
    remote = RemoteRecall(workspace, {"budget": limits.MAX_BUDGET})
    TimedChecks(workspace, remote).ready(next(remote.batches()).candidates, float("inf"))


if __name__ == "__main__":
    _search_for_all(json.load(sys.stdin))
