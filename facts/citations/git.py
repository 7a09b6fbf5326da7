"""The git processes behind a tree."""

import subprocess
import sys
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Lock
from typing import NamedTuple

# Few enough ids to fit the smallest pipe, so that asking never blocks while git is answering.
_BATCH = 60 if sys.platform == "win32" else 240
_PIPE_BYTES = 1024 * 1024
_BATCH_BYTES = _PIPE_BYTES * 3 // 4
_KEPT_COMMITS = 64
_KEPT_PATHS = 100_000  # about 25 MB
_KEPT_BYTES = 16 * 1024 * 1024
ENTRY_BYTES = 200


class UnreadableTree(OSError):
    """Git could not read the tree, which says nothing about the evidence in it."""


class Blob(NamedTuple):
    id: str
    size: int


def run(folder: Path, env: Mapping[str, str] | None, *args: str, feed: bytes = b"") -> str:
    with _starting_git():
        done = subprocess.run(["git", *args], cwd=folder, env=env, input=feed, capture_output=True)
    found_nothing = args[0] == "grep" and done.returncode == 1 and not done.stderr
    if done.returncode and not found_nothing:
        raise UnreadableTree(f"git {args[0]} failed. Check that the repository has the commit.")
    return done.stdout.decode(errors="replace")


def grep(
    folder: Path, env: Mapping[str, str] | None, words: Iterable[bytes], *commit: str
) -> list[str]:
    """The files that hold any of the words: at a commit, or the tracked ones of a checkout."""
    options = ("-lzF", "--full-name", "--no-color", "--no-recurse-submodules", "-f", "-")
    names = run(folder, env, "grep", *options, *commit, "--", feed=b"\n".join(words))
    return [name.partition(":")[2] if commit else name for name in names.split("\0")[:-1]]


@contextmanager
def _starting_git() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnreadableTree(f"git could not be run: {error.strerror}.") from error


class _Listings:
    """The entries of the commits read last. A commit never changes, so none goes stale."""

    def __init__(self) -> None:
        self._kept: dict[tuple[Path, str], dict[str, str]] = {}
        self._lock = Lock()

    def of(self, folder: Path, env: Mapping[str, str] | None, commit: str) -> Mapping[str, str]:
        """Each path with its mode, type, id and size."""
        key = (folder.absolute(), commit)
        entries = self._kept.get(key)
        if entries is None:
            listing = run(folder, env, "ls-tree", "-rlz", "--full-tree", commit)
            rows = (record.partition("\t") for record in listing.split("\0")[:-1])
            entries = {path: entry for entry, _, path in rows}
            if " BAD\t" in listing:  # a file that the next fetch may bring
                return entries
        with self._lock:
            self._kept.pop(key, None)
            self._kept[key] = entries
            while (
                len(self._kept) > _KEPT_COMMITS or sum(map(len, self._kept.values())) > _KEPT_PATHS
            ):
                del self._kept[next(iter(self._kept))]
        return entries

    def clear(self) -> None:
        with self._lock:
            self._kept.clear()


class BlobCache:
    """Bytes by blob id, those used last. An id names its content, so none goes stale."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._kept: OrderedDict[str, bytes] = OrderedDict()
        self._size = 0
        self._lock = Lock()

    def get(self, id: str) -> bytes | None:
        with self._lock:
            if id in self._kept:
                self._kept.move_to_end(id)
            return self._kept.get(id)

    def keep(self, id: str, data: bytes) -> None:
        with self._lock:
            if id not in self._kept:
                self._kept[id] = data
                self._size += len(data) + ENTRY_BYTES
            while self._size > self._capacity:
                self._size -= len(self._kept.popitem(last=False)[1]) + ENTRY_BYTES

    def clear(self) -> None:
        with self._lock:
            self._kept, self._size = OrderedDict(), 0


listings = _Listings()
# Files, since starting git takes longer than checking a few facts.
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
    """One `git cat-file`, asked ahead so that it inflates files while Python searches others.

    Reads may be nested or abandoned: each batch is collected before the next is asked for.
    """

    def __init__(self, folder: Path, env: Mapping[str, str] | None) -> None:
        with _starting_git():
            self._process = subprocess.Popen(
                ["git", "cat-file", "--batch"],
                bufsize=_PIPE_BYTES,
                cwd=folder,
                env=env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        assert self._process.stdin and self._process.stdout
        self._questions, self._answers = self._process.stdin, self._process.stdout
        self._unanswered = _Batch([], [])
        if sys.platform == "linux":
            import fcntl

            # Through a small pipe the two processes spend more time waking each other than working.
            with suppress(PermissionError):
                fcntl.fcntl(self._answers, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

    def close(self) -> None:
        with suppress(BrokenPipeError), self._process:
            self._process.kill()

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
            self._questions.write("".join(f"{blob.id}\n" for _, blob in batch.wanted).encode())
            self._questions.flush()

    def _collect(self) -> None:
        wanted, answers = self._unanswered
        self._unanswered = _Batch([], [])
        for path, blob in wanted:
            is_blob = self._answers.readline().startswith(f"{blob.id} blob".encode())
            data = self._answers.read(blob.size) if is_blob else b""
            if not is_blob or self._answers.read(1) != b"\n":
                self._process.kill()
                raise UnreadableTree("git could not read a file. Fetch the repository again.")
            answers.append((path, data))
