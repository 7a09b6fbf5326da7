"""Keeps the task cluster running for exactly as long as this process does."""

import logging
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

logger = logging.getLogger(__name__)

# -P: a folder called `facts` or `audit` in the working directory must not shadow the portal's.
COMMAND = [sys.executable, "-P", "-m", "memoryportal.server.cluster"]
LONGEST_PAUSE = 60


@contextmanager
def supervised_cluster() -> Iterator[None]:
    stopping = threading.Event()
    keeper = threading.Thread(target=_keep_running, args=[stopping], daemon=True)
    keeper.start()
    try:
        yield
    finally:
        stopping.set()
        keeper.join()


def _keep_running(stopping: threading.Event) -> None:
    pause = 1
    while not stopping.is_set():
        started = time.monotonic()
        status = _run_once(stopping)
        # A signal to the whole group reaches the cluster before the web server has wound down.
        if not stopping.wait(pause):
            logger.error("The task cluster ended with status %s. Starting it again.", status)
        ran_well = time.monotonic() - started > 2 * LONGEST_PAUSE
        pause = 1 if ran_well else min(2 * pause, LONGEST_PAUSE)


def _run_once(stopping: threading.Event) -> int:
    """Every process of the cluster ends when this pipe closes, even if SIGKILL closed it."""
    with subprocess.Popen(COMMAND, stdin=subprocess.PIPE) as cluster:
        while cluster.poll() is None and not stopping.wait(0.5):
            pass
        cluster.kill()
    return cluster.returncode
