"""What each node does for itself. A queued task runs on only one, and never on a web node."""

import logging
import threading
import time
from collections.abc import Callable

from django.db import close_old_connections, connections
from django_q.tasks import async_task

from facts import reembedding, semantics
from facts.mirrors import copies
from facts.secrets import load_scanner
from memoryportal.operations.outages import outage_behind

logger = logging.getLogger(__name__)

PAUSE_SECONDS = 5


def warm_up() -> None:
    """For each web process, so that its first caller need not wait."""
    threading.Thread(target=_warm_up, daemon=True).start()


def look_after_node(*, serves_web: bool) -> None:
    """For one process of each node."""
    reembedding.forget_failed_downloads()
    # A thread each, since the first two may wait long for a host.
    _keep_doing(_get_model)
    if serves_web:
        _keep_doing(copies.catch_up)
    _keep_doing(copies.remove_orphans)


def load_what_a_store_needs() -> None:
    load_scanner()
    semantics.embedder()


def _warm_up() -> None:
    load_what_a_store_needs()
    # On a first start the model is still on its way.
    while semantics.is_wanted() and not semantics.model_folder():
        time.sleep(PAUSE_SECONDS)
    semantics.embedder()


def _get_model() -> None:
    if reembedding.download_model():
        async_task("facts.tasks.prepare_model")
        connections.close_all()


def _keep_doing(chore: Callable[[], object]) -> None:
    def repeat() -> None:
        while True:
            try:
                close_old_connections()
                chore()
            except Exception as error:
                # Requests and the worker already report an outage.
                if not outage_behind(error):
                    logger.exception("The upkeep of this node failed.")
                    time.sleep(12 * PAUSE_SECONDS)
            time.sleep(PAUSE_SECONDS)

    threading.Thread(target=repeat, name=chore.__name__, daemon=True).start()
