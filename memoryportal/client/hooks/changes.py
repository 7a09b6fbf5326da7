"""What a session has changed in a checkout, as against what was there when it began."""

import itertools
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from facts.citations import InvalidCitation, WorkingTree
from facts.citations.git import MAX_FILE_BYTES
from facts.git import Git, GitError
from memoryportal.client.checkout import Checkout
from memoryportal.client.hooks.call import SessionCheckout

MAX_SAVED_FILES = 200
REFLOG_ENTRIES = 200
# What `git status` gives in place of a commit before the first one.
NO_COMMIT = "(initial)"


def status(checkout: Checkout) -> tuple[str, list[str]]:
    """The commit that is checked out, and the files that differ from it."""
    options = ("--porcelain=v2", "--branch", "-z", "--no-renames", "--untracked-files=all")
    records = checkout.git("--no-optional-locks", "status", *options).split("\0")
    head = next((one.split()[2] for one in records if one.startswith("# branch.oid ")), "")
    fields = {"1": 8, "u": 10, "?": 1}
    return head, [one.split(" ", fields[one[0]])[-1] for one in records if one[:1] in fields]


def record_start(place: SessionCheckout, edited: Collection[str] = ()) -> None:
    """Note the commit, and save as loose git objects the uncommitted files that facts concern.

    `edited` are files that the session changed before this could run.
    """
    if "start" in place.saved or not (checkout := place.workspace.checkout):
        return
    head, dirty = status(checkout)
    dirty = [one for one in dirty if one not in edited and place.may_have_facts(one)]
    present = [one for one in dirty if _is_small_file(checkout.root / one)][:MAX_SAVED_FILES]
    try:
        ids = checkout.git("hash-object", "-w", "--no-filters", "--", *present) if present else ""
    except GitError:
        ids = ""  # in a read-only repository, these files are compared with the commit instead
    deleted = {one: "" for one in dirty if not os.path.lexists(checkout.root / one)}
    blobs = deleted | dict(zip(present, ids.split(), strict=False))
    place.saved["start"] = {"commit": head, "blobs": blobs}


def _is_small_file(file: Path) -> bool:
    return file.is_file() and file.stat().st_size <= MAX_FILE_BYTES


class SessionChanges:
    def __init__(self, place: SessionCheckout) -> None:
        self._checkout = place.workspace.require_checkout()
        start = place.saved.get("start", {"commit": "HEAD", "blobs": {}})
        self._blobs: Mapping[str, str] = start["blobs"]
        self._base = self._last_switch(start["commit"])

    def paths(self) -> list[str]:
        """The files that may differ from the start, whichever tool changed or committed them."""
        head, dirty = status(self._checkout)
        if head != NO_COMMIT and self._base not in (head, "HEAD"):
            options = ("--name-only", "--no-renames", "-z", self._base, head, "--")
            dirty += self._checkout.git("diff", *options).split("\0")[:-1]
        return list(dict.fromkeys([*dirty, *self._blobs]))

    def tree_before(self, tree: WorkingTree, paths: Iterable[str]) -> "EarlierTree":
        """The working tree with these files as they were at the start."""
        names = {path: self._blobs.get(path, f"{self._base}:{path}") for path in paths}
        found = Git(self._checkout.root).read_blobs(filter(None, names.values()))
        return EarlierTree(tree, {path: found.get(name) or None for path, name in names.items()})

    def _last_switch(self, start: str) -> str:
        """The commit to compare with. What a pull or a switch of branch brought is not ours."""
        if start == "HEAD":
            return start
        if start == NO_COMMIT:
            return self._checkout.git("hash-object", "-t", "tree", "--stdin").strip()
        log = self._checkout.git("reflog", f"-{REFLOG_ENTRIES}", "--format=%H %gs").splitlines()
        for entry, older in itertools.pairwise(log):
            commit, _, action = entry.partition(" ")
            if commit == start or not (action.startswith("commit") or older.startswith(commit)):
                return commit
        return start


class EarlierTree:
    """A working tree in which some files have other contents, or None if they did not exist."""

    def __init__(self, tree: WorkingTree, contents: Mapping[str, bytes | None]) -> None:
        self._tree, self._contents = tree, contents

    @property
    def commit(self) -> str | None:
        return self._tree.commit

    def paths(self) -> list[str]:
        paths = dict.fromkeys([*self._tree.paths(), *self._contents])
        return [path for path in paths if self._contents.get(path, b"") is not None]

    def names(self) -> Collection[str]:
        return {*self._tree.names(), *self._contents}

    def paths_containing(self, words: Iterable[bytes]) -> set[str]:
        return {*self._tree.paths_containing(words), *self._contents}

    def read(self, path: str) -> bytes | None:
        return self._contents[path] if path in self._contents else self._tree.read(path)

    def read_many(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        wanted = list(paths)
        yield from ((one, data) for one in wanted if (data := self._contents.get(one)))
        yield from self._tree.read_many(one for one in wanted if one not in self._contents)

    def refusal(self, path: str) -> InvalidCitation:
        return self._tree.refusal(path)
