"""Marks a data folder as served, so that nothing is restored beneath a running portal."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def claimed(folder: Path, *, alone: bool) -> Iterator[bool]:
    """Whether the claim was granted. Servers share theirs, and it ends with the process."""
    with (folder / "serving.lock").open("a") as file:
        try:
            fcntl.flock(file, (fcntl.LOCK_EX if alone else fcntl.LOCK_SH) | fcntl.LOCK_NB)
        except BlockingIOError:
            is_granted = False
        else:
            is_granted = True
        yield is_granted
