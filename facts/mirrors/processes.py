"""File locks and process groups that are cleaned up even if the owning worker is killed."""

import fcntl
import os
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from shutil import rmtree

# Waits until its input closes, which happens however the parent dies, then cleans up.
_WATCHDOG = 'read _; rm -rf -- "$1"; kill -s KILL 0'


@contextmanager
def locked(path: Path, deadline: float) -> Iterator[None]:
    """Lock `path` against threads and processes. Raises TimeoutError at monotonic `deadline`."""
    pause = 0.01
    while True:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with path.open("a") as file:
            if _acquire(file.fileno(), path):
                yield
                return
        if time.monotonic() >= deadline:
            raise TimeoutError
        time.sleep(pause)
        # Many threads that ask often would slow the ones that work.
        pause = min(1.1 * pause, 0.25)


def _acquire(descriptor: int, path: Path) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # The last holder may have deleted the file since it was opened.
        return os.path.samestat(os.fstat(descriptor), path.stat())
    except (BlockingIOError, FileNotFoundError):
        return False


@contextmanager
def process_group(scratch: Path) -> Iterator[int]:
    """Yields a new process group's id, and makes the private folder `scratch`. Both end with it."""
    rmtree(scratch, ignore_errors=True)
    scratch.mkdir(mode=0o700)
    command = ["/bin/sh", "-c", _WATCHDOG, "watchdog", str(scratch)]
    env = {"PATH": os.environ.get("PATH", os.defpath)}
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=env, process_group=0) as watchdog:
        try:
            yield watchdog.pid
        finally:
            with suppress(ProcessLookupError):
                os.killpg(watchdog.pid, signal.SIGKILL)
            rmtree(scratch, ignore_errors=True)
