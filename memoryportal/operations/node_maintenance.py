"""Background threads for work that every node needs. A queued task would run on only one."""

import logging
import threading
import time
from collections.abc import Callable

from django.conf import settings
from django.db import close_old_connections, connections
from django_q.tasks import async_task

from facts.actions import expiry, grace
from facts.mirrors import copies
from facts.search import reembedding, semantics
from facts.secrets import load_scanner
from memoryportal.operations import audit_stream
from memoryportal.operations.outages import find_outage
from memoryportal.operations.status import MAX_EXPIRY_AGE

logger = logging.getLogger(__name__)

PAUSE_SECONDS = 5


def warm_up() -> None:
    """Load the secret scanner and the model in the background, ahead of the first request."""
    threading.Thread(target=_warm_up, daemon=True).start()


def start_maintenance(*, serves_web: bool) -> None:
    """Start the threads that fetch the model, keep mirror copies and stream the audit log."""
    reembedding.forget_failed_downloads()
    # A thread each, since the first two may wait long for a host.
    _repeat_in_thread(_download_model)
    if serves_web:
        _repeat_in_thread(copies.fetch_stale)
        _repeat_in_thread(sweep_if_late)
    _repeat_in_thread(copies.remove_orphans)
    if settings.AUDIT_STREAM_URL:
        _repeat_in_thread(audit_stream.send_pending)


def sweep_if_late() -> None:
    """Sweep in the worker's place, so that a portal without one still deletes on time."""
    if grace.time_since_sweep() > MAX_EXPIRY_AGE:
        expiry.sweep()


def load_scanner_and_model() -> None:
    load_scanner()
    semantics.embedder()


def _warm_up() -> None:
    load_scanner_and_model()
    # On a first start the model is still downloading.
    while semantics.is_wanted() and not semantics.model_folder():
        time.sleep(PAUSE_SECONDS)
    semantics.embedder()


def _download_model() -> None:
    if reembedding.download_model():
        async_task("facts.tasks.prepare_model")
        connections.close_all()


def _repeat_in_thread(job: Callable[[], object]) -> None:
    def repeat() -> None:
        while True:
            try:
                close_old_connections()
                job()
            except Exception as error:
                # Requests and the worker already report an outage.
                if not find_outage(error):
                    logger.exception("A maintenance job of this node failed.")
                    time.sleep(12 * PAUSE_SECONDS)
            time.sleep(PAUSE_SECONDS)

    threading.Thread(target=repeat, name=job.__name__, daemon=True).start()
