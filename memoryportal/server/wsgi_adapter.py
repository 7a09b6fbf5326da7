"""Runs Django's WSGI application under the ASGI server, and lets recalls take turns."""

import threading
from typing import Any, cast

from a2wsgi import WSGIMiddleware
from django.core.wsgi import get_wsgi_application
from starlette.types import ASGIApp

from facts.mirrors.waiting import BURST, wait_started

# Some are always left, however many wait for git hosts.
REQUEST_THREADS = BURST.in_all + 4
RECALL_PATHS = ("/api/v1/recall", "/api/v1/recall/candidates")
# Only two recalls run at once, since more threads would compete for the GIL and finish fewer. One
# may be slow, so a further recall waits only this long and then runs anyway.
RECALL_WAIT_SECONDS = 0.25

_recall_slots = threading.Semaphore(2)
_this_thread = threading.local()


def create_django_app() -> ASGIApp:
    django = get_wsgi_application()
    wait_started.connect(_release_recall_slot)

    def site(environ: Any, start_response: Any) -> Any:
        if environ["PATH_INFO"] in RECALL_PATHS:
            _this_thread.has_slot = _recall_slots.acquire(timeout=RECALL_WAIT_SECONDS)
        try:
            return django(environ, start_response)
        finally:
            _release_recall_slot()

    return cast(ASGIApp, WSGIMiddleware(site, REQUEST_THREADS))


def _release_recall_slot(**signal_arguments: object) -> None:
    """Also called when a recall starts to wait for a git host, so that it holds up no other."""
    if getattr(_this_thread, "has_slot", False):
        _this_thread.has_slot = False
        _recall_slots.release()
