"""Reads files that a checkout keeps only in git: outside a sparse cone, or not fetched yet."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import closing
from functools import cached_property
from pathlib import Path

from facts.citations.git import MAX_FILE_BYTES, Blob, BlobReader
from facts.citations.parsing import InvalidCitation
from facts.git import Git, GitError

# A read of more absent files than this is a search of the whole tree. It passes over them, since
# fetching them would undo the partial clone.
MAX_FETCHED = 2_000
_KEPT_FILES = 500
_PROMISOR = r"^(remote\..*\.promisor|extensions\.partialclone)$"
# What git itself passes when it fetches one absent object.
_FETCH = (
    *("-c", "fetch.negotiationAlgorithm=noop", "fetch", "--quiet", "--no-tags", "--stdin"),
    *("--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none", "--no-auto-gc"),
)


def promisor(git: Git) -> str:
    """The remote that holds a partial clone's absent files. Empty for a full clone."""
    for line in git.run("config", "--get-regexp", _PROMISOR, empty_on=1).splitlines():
        key, _, value = line.partition(" ")
        if key.startswith("extensions."):
            return value
        if value != "false":
            return key.removeprefix("remote.").removesuffix(".promisor")
    return ""


class ObjectStore:
    """A checkout's blobs. Those of `commit` that a partial clone lacks come in one fetch a read."""

    def __init__(self, root: Path, commit: str = "HEAD") -> None:
        self._git, self._commit = Git(root), commit
        # What small reads have read, by blob id, since each read starts git twice.
        self._kept: dict[str, bytes] = {}

    @cached_property
    def promisor(self) -> str:
        return promisor(self._git)

    def read(self, ids: Mapping[str, str]) -> Iterator[tuple[str, bytes]]:
        """Each path with the content of its blob, in order. Files over 5 MB are left out."""
        if len(ids) > _KEPT_FILES:
            return self._read(ids)
        if unread := {id: id for id in ids.values() if id not in self._kept}:
            self._kept.update(self._read(unread))
        return ((path, self._kept[id]) for path, id in ids.items() if id in self._kept)

    def _read(self, ids: Mapping[str, str]) -> Iterator[tuple[str, bytes]]:
        if len(absent := self._absent.intersection(ids.values())) > MAX_FETCHED:
            ids = {path: id for path, id in ids.items() if id not in absent}
        elif absent:
            self._fetch(absent)
        asked = "".join(f"{id}\n" for id in ids.values()).encode()
        options = ("--batch-check=%(objectsize)", "--buffer")
        sizes = self._git.run("cat-file", *options, feed=asked).splitlines()
        if not all(map(str.isdigit, sizes)):
            raise GitError("The repository lacks a file's content. Fetch it again.")
        blobs = zip(ids, map(Blob, ids.values(), map(int, sizes)), strict=True)
        with closing(BlobReader(self._git)) as reader:
            yield from reader.read(one for one in blobs if one[1].size <= MAX_FILE_BYTES)

    @cached_property
    def _absent(self) -> set[str]:
        if not self.promisor:
            return set()
        options = ("--objects", "--no-walk", "--missing=print", "--quiet")
        listed = self._git.run("rev-list", *options, self._commit, "--")
        return {line[1:] for line in listed.splitlines() if line.startswith("?")}

    def _fetch(self, ids: Collection[str]) -> None:
        git = Git(self._git.folder, {**self._git.env, "GIT_TERMINAL_PROMPT": "0"})
        try:
            git.run(*_FETCH, "--", self.promisor, feed="\n".join([*ids, ""]).encode())
        except GitError as error:
            # Git's own words are left out, since they may quote a URL with its password.
            raise GitError(
                "This partial clone lacks files that have to be read, and git could not fetch "
                f"them. Check that `git fetch {self.promisor}` works without a prompt.",
                error.status,
            ) from None
        self._absent.difference_update(ids)


class PartialTree:
    """One commit of a partial clone. A GitTree lists sizes, for which git fetches each file."""

    def __init__(self, root: Path, commit: str, excluded: Callable[[str], bool]) -> None:
        self.commit, self._objects = commit, ObjectStore(root, commit)
        records = Git(root).run("ls-tree", "-rz", "--full-tree", commit).split("\0")[:-1]
        rows = (record.partition("\t") for record in records if record.startswith("100"))
        self._ids = {path: entry.split()[2] for entry, _, path in rows if not excluded(path)}

    def paths(self) -> list[str]:
        return list(self._ids)

    def read(self, path: str) -> bytes | None:
        return dict(self.read_many([path])).get(path)

    def read_many(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        return self._objects.read({path: self._ids[path] for path in paths if path in self._ids})

    def refusal(self, path: str) -> InvalidCitation:
        return InvalidCitation(f"{path} is not a readable file of this commit.")
