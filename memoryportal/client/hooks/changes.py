"""What a session has changed in a checkout, as against what was there when it began."""

import itertools
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from facts.citations import InvalidCitation, WorkingTree
from facts.citations.git import MAX_FILE_BYTES
from facts.delivery.checking import Checker
from facts.delivery.packing import Candidate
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
    if place.state.start_commit or not (checkout := place.workspace.checkout):
        return
    head, dirty = status(checkout)
    dirty = [one for one in dirty if one not in edited and place.may_have_facts(one)]
    present = [one for one in dirty if _is_small_file(checkout.root / one)][:MAX_SAVED_FILES]
    try:
        ids = checkout.git("hash-object", "-w", "--no-filters", "--", *present) if present else ""
    except GitError:
        ids = ""  # in a read-only repository, these files are compared with the commit instead
    deleted = {one: "" for one in dirty if not os.path.lexists(checkout.root / one)}
    place.state.start_blobs = deleted | dict(zip(present, ids.split(), strict=False))
    place.state.start_commit = head


def _is_small_file(file: Path) -> bool:
    return file.is_file() and file.stat().st_size <= MAX_FILE_BYTES


class SessionChanges:
    def __init__(self, place: SessionCheckout) -> None:
        self._checkout = place.workspace.require_checkout()
        self._start, self._blobs = place.state.start_commit or "HEAD", place.state.start_blobs

    def paths(self) -> list[str]:
        """The files that may differ from the start, whichever tool changed or committed them."""
        head, dirty = status(self._checkout)
        if head not in (NO_COMMIT, self._start) and self._base not in (head, "HEAD"):
            options = ("--name-only", "--no-renames", "-z", self._base, head, "--")
            dirty += self._checkout.git("diff", *options).split("\0")[:-1]
        return list(dict.fromkeys([*dirty, *self._blobs]))

    def before_and_after(
        self, paths: Sequence[str], facts: Sequence[Candidate], checker: Checker
    ) -> tuple["FewFiles", "FewFiles"]:
        """Returns these files as they were at the start, and as they are now.

        Both trees also have the files in which `checker` has found the facts' evidence. They need
        no others, since code that the session has moved is in a file that it has changed.
        """
        tree = checker.tree
        assert isinstance(tree, WorkingTree)
        sets = [one for fact in facts for one in fact.evidence_sets]
        cited = {item.path for one in sets for item in one.evidence}
        cited |= {at.path for one in sets for at in checker.cache.locations[one.id]}
        unchanged = dict(tree.read_many(sorted(cited.difference(paths))))
        paths = [path for path in paths if not tree.is_excluded(path)]
        names = {path: self._blobs.get(path, f"{self._base}:{path}") for path in paths}
        blobs = Git(tree.root).read_blobs(filter(None, names.values()))
        before = {path: blobs[name] for path, name in names.items() if name in blobs}
        # A link or a large file is given no text, but it can still break an absence.
        before |= {path: b"" for path, data in before.items() if len(data) > MAX_FILE_BYTES}
        after = {path: b"" for path in paths if path in tree.names() and tree.has(path)}
        after.update(tree.read_many(paths))
        return FewFiles(unchanged | before), FewFiles(unchanged | after)

    @cached_property
    def _base(self) -> str:
        """The commit to compare with. What a pull or a switch of branch brought is not ours."""
        start = self._start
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


class FewFiles:
    """A tree of only these files, so that a search in it is quick in a repository of any size."""

    commit = None

    def __init__(self, contents: Mapping[str, bytes]) -> None:
        self._contents = contents

    def paths(self) -> list[str]:
        return list(self._contents)

    def read(self, path: str) -> bytes | None:
        return self._contents.get(path)

    def read_many(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        return ((path, self._contents[path]) for path in paths if path in self._contents)

    def refusal(self, path: str) -> InvalidCitation:
        return InvalidCitation(f"{path} is not among the files that are compared.")
