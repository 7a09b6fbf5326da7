"""The django-q2 cluster as `serve` runs it. It lives until its standard input closes."""

import multiprocessing
import os
import signal
import sys
import threading
import uuid
from multiprocessing.process import BaseProcess

import django

from memoryportal.management import use_portal_settings


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    lifeline = os.dup(sys.stdin.fileno())
    _end_with(lifeline)
    os.register_at_fork(after_in_child=lambda: _end_with(lifeline))
    use_portal_settings()
    django.setup()
    _guard()


def _end_with(lifeline: int) -> None:
    def wait() -> None:
        os.read(lifeline, 1)
        os._exit(0)

    threading.Thread(target=wait, daemon=True).start()


def _guard() -> None:
    from django_q.brokers import get_broker
    from django_q.cluster import Sentinel
    from django_q.scheduler import scheduler

    class Guard(Sentinel):  # type: ignore[misc]
        def reincarnate(self, process: BaseProcess) -> None:
            # A killed process may have held a queue's lock, for which its successor would wait
            # forever. Ending here makes the supervisor start a whole new cluster.
            if (process.exitcode or 0) < 0:
                os._exit(1)
            super().reincarnate(process)

    broker = get_broker()
    # Otherwise the cluster writes its statistics to the database twice a second.
    broker.cache = None
    # What fell due while the portal was down runs now, not half a minute later.
    scheduler(broker=broker)
    Guard(multiprocessing.Event(), multiprocessing.Event(), uuid.uuid4(), broker)


if __name__ == "__main__":
    main()
