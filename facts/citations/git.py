"""The git processes behind a tree."""

import subprocess
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

# Few enough ids to fit the smallest pipe, so that asking never blocks while git is answering.
_AHEAD = 60 if sys.platform == "win32" else 240
_AHEAD_BYTES = 5 * 1024 * 1024
_PIPE_BYTES = 1024 * 1024


class UnreadableTree(OSError):
    """Git could not read the tree, which says nothing about the evidence in it."""


class Blob(NamedTuple):
    id: str
    size: int


def run(folder: Path, env: Mapping[str, str] | None, *args: str) -> str:
    try:
        done = subprocess.run(
            ["git", *args], cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True
        )
    except OSError as error:
        raise UnreadableTree(f"git could not be run: {error.strerror}.") from error
    if done.returncode:
        raise UnreadableTree(f"git {args[0]} failed. Check that the repository has the commit.")
    return done.stdout.decode(errors="replace")


class _Request:
    __slots__ = ("blob", "data", "path")

    def __init__(self, path: str, blob: Blob) -> None:
        self.path, self.blob = path, blob
        self.data: bytes | None = None


class BlobReader:
    """One `git cat-file`, asked ahead so that it inflates files while Python searches others.

    Reads may be nested or abandoned: answers are always taken in the order they were asked for.
    """

    def __init__(self, folder: Path, env: Mapping[str, str] | None) -> None:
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
        self._unanswered: deque[_Request] = deque()
        if sys.platform == "linux":
            import fcntl

            # Through a small pipe the two processes spend more time waking each other than working.
            with suppress(PermissionError):
                fcntl.fcntl(self._answers, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

    def close(self) -> None:
        with suppress(BrokenPipeError), self._process:
            self._process.kill()

    def read(self, wanted: Iterable[tuple[str, Blob]]) -> Iterator[tuple[str, bytes]]:
        asked: deque[_Request] = deque()
        size = 0
        for path, blob in wanted:
            asked.append(self._ask(path, blob))
            size += blob.size
            if len(asked) == _AHEAD or size > _AHEAD_BYTES:
                while len(asked) > _AHEAD // 2 or size > _AHEAD_BYTES:
                    size -= asked[0].blob.size
                    yield self._answer(asked.popleft())
        while asked:
            yield self._answer(asked.popleft())

    def _ask(self, path: str, blob: Blob) -> _Request:
        if len(self._unanswered) >= _AHEAD:
            self._answer(self._unanswered[0])
        self._unanswered.append(_Request(path, blob))
        self._questions.write(f"{blob.id}\n".encode())
        return self._unanswered[-1]

    def _answer(self, request: _Request) -> tuple[str, bytes]:
        with suppress(BrokenPipeError):
            self._questions.flush()
        while request.data is None:
            oldest = self._unanswered[0]
            is_blob = self._answers.readline().startswith(f"{oldest.blob.id} blob".encode())
            data = self._answers.read(oldest.blob.size) if is_blob else b""
            if not is_blob or self._answers.read(1) != b"\n":
                self._process.kill()
                raise UnreadableTree("git could not read a file. Fetch the repository again.")
            self._unanswered.popleft().data = data
        return request.path, request.data
