"""List, search and read a tree's files through git, and cache what it answers."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from threading import Lock, Timer
from typing import Generic, NamedTuple, TypeVar

from facts.git import SECONDS, Git, GitError, GitStream

MAX_FILE_BYTES = 5 * 1024 * 1024
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1"
# Few enough ids to fit the smallest pipe, so that asking never blocks while git is answering.
_BATCH = 60 if sys.platform == "win32" else 240
_PIPE_BYTES = 1024 * 1024
_BATCH_BYTES = _PIPE_BYTES * 3 // 4
_KEPT_COMMITS = 64
_KEPT_PATHS = 100_000  # about 25 MB
_KEPT_BYTES = 16 * 1024 * 1024
ENTRY_BYTES = 200  # the memory that a cache entry takes besides its data

K = TypeVar("K")
V = TypeVar("V")


class Blob(NamedTuple):
    id: str
    size: int


def grep(git: Git, words: Iterable[bytes], *where: str) -> list[str]:
    """The files that contain any of the words. `where` may be `--cached` or a commit.

    For a commit, git puts `<commit>:` before each path.
    """
    options = ("-lzF", "--full-name", "--no-color", "--no-recurse-submodules", "-f", "-")
    try:
        return git.run("grep", *options, *where, "--", feed=b"\n".join(words)).split("\0")[:-1]
    except GitError as error:
        # Status 1 means no match, but git also gives it when it could not read a file.
        if error.status == 1 and "error:" not in error.stderr:
            return []
        raise


class _SharedCache(Generic[K, V]):
    """A thread-safe LRU cache, bounded by the total size of its values."""

    def __init__(self, capacity: int, size_of: Callable[[V], float]) -> None:
        self._capacity, self._size_of, self._lock = capacity, size_of, Lock()

    @cached_property
    def _items(self) -> MutableMapping[K, V]:
        from cachetools import LRUCache  # on first use: hooks that read a checkout never need it

        return LRUCache(self._capacity, self._size_of)

    def get(self, id: K) -> V | None:
        with self._lock:
            return self._items.get(id)

    def keep(self, id: K, data: V) -> None:
        with self._lock, suppress(ValueError):  # raised for a value larger than the whole cache
            self._items[id] = data

    def clear(self) -> None:
        with self._lock:
            self._items.clear()


class _Listings(_SharedCache[tuple[Path, str], Mapping[str, str]]):
    """The file lists of recently read commits. A commit never changes, so none goes stale."""

    def of(self, git: Git, commit: str) -> Mapping[str, str]:
        """Each path with its mode, type, id and size."""
        key = (git.folder.absolute(), commit)
        if (entries := self.get(key)) is None:
            listing = git.run("ls-tree", "-rlz", "--full-tree", commit)
            rows = (record.partition("\t") for record in listing.split("\0")[:-1])
            entries = {path: entry for entry, _, path in rows}
            if " BAD\t" not in listing:  # BAD marks a missing file, which the next fetch may bring
                self.keep(key, entries)
        return entries


class BlobCache(_SharedCache[str, bytes]):
    """Recently used bytes, by blob id. An id is a hash of the content, so none goes stale."""

    def __init__(self, capacity: int) -> None:
        super().__init__(capacity, lambda data: len(data) + ENTRY_BYTES)


# The minimum size of a listing also bounds the number of commits.
listings = _Listings(_KEPT_PATHS, lambda entries: max(len(entries), _KEPT_PATHS / _KEPT_COMMITS))
# File contents are cached because starting git takes longer than checking a few facts.
contents = BlobCache(_KEPT_BYTES)


class _Batch(NamedTuple):
    wanted: list[tuple[str, Blob]]
    answers: list[tuple[str, bytes]]


def _batches(wanted: Iterable[tuple[str, Blob]]) -> Iterator[_Batch]:
    batch, size = [], 0
    for item in wanted:
        batch.append(item)
        size += item[1].size
        if len(batch) == _BATCH or size > _BATCH_BYTES:
            yield _Batch(batch, [])
            batch, size = [], 0
    if batch:
        yield _Batch(batch, [])


class BlobReader:
    """Reads blobs from one `git cat-file`, a batch ahead, so that git and Python work in parallel.

    Reads may be nested or abandoned: each batch is collected before the next is asked for.
    """

    def __init__(self, git: Git) -> None:
        self._git = GitStream(git, "cat-file", "--batch", buffer=_PIPE_BYTES)
        self._unanswered = _Batch([], [])
        if sys.platform == "linux":
            import fcntl

            # Through a small pipe the two processes spend more time waking each other than working.
            with suppress(PermissionError):
                fcntl.fcntl(self._git.stdout, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

    def close(self) -> None:
        self._git.close()

    def read(self, wanted: Iterable[tuple[str, Blob]]) -> Iterator[tuple[str, bytes]]:
        previous = _Batch([], [])
        for batch in _batches(wanted):
            self._collect()
            self._ask(batch)
            yield from previous.answers
            previous = batch
        self._collect()
        yield from previous.answers

    def _ask(self, batch: _Batch) -> None:
        self._unanswered = batch
        with suppress(BrokenPipeError):
            self._git.stdin.write("".join(f"{blob.id}\n" for _, blob in batch.wanted).encode())
            self._git.stdin.flush()

    def _collect(self) -> None:
        wanted, answers = self._unanswered
        self._unanswered = _Batch([], [])
        if not wanted:
            return
        timer = Timer(SECONDS, self._git.kill)
        timer.daemon = True
        timer.start()
        try:
            answers.extend((path, self._answer(blob)) for path, blob in wanted)
        finally:
            timer.cancel()

    def _answer(self, blob: Blob) -> bytes:
        if self._git.stdout.readline().startswith(f"{blob.id} blob".encode()):
            data = self._git.stdout.read(blob.size)
            if self._git.stdout.read(1) == b"\n":
                return data
        self._git.kill()
        cause = self._git.stderr or "it is missing"
        raise GitError(f"git could not read a file: {cause}. Fetch the repository again.")
