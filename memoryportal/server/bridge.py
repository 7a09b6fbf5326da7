"""Django as WSGI under the ASGI server.

a2wsgi passes each piece of a request and its reply between two threads, which under load costs a
fifth of the throughput. So the API's POSTs, which do not stream, cross once each way.
"""

import asyncio
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from io import BytesIO
from typing import Any, cast

from a2wsgi import WSGIMiddleware
from a2wsgi.wsgi import build_environ
from django.core.wsgi import get_wsgi_application
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memoryportal.server.bodies import BODY, is_import

REQUEST_THREADS = 16
RECALLS = ("/api/v1/recall", "/api/v1/recall/candidates")
# Threads that fight over Python's lock get less done than two that take turns. A recall may spend
# its turn waiting for git, so the others wait for theirs only this long.
SECONDS_FOR_A_TURN = 0.25

_recalling = threading.Semaphore(2)


def create_site() -> ASGIApp:
    django = cast(Any, get_wsgi_application())
    streaming = WSGIMiddleware(django, REQUEST_THREADS)

    async def site(scope: Scope, receive: Receive, send: Send) -> None:
        is_call = scope["method"] == "POST" and scope["path"].startswith("/api/")
        if not is_call or BODY not in scope or is_import(scope):
            return await cast(ASGIApp, streaming)(scope, receive, send)
        loop = asyncio.get_running_loop()
        for message in await loop.run_in_executor(streaming.executor, _answer, django, scope):
            await send(message)
        return None

    return site


def _answer(django: Any, scope: Scope) -> tuple[Message, Message]:
    start: Message = {"type": "http.response.start"}

    def start_response(status: str, headers: list[tuple[str, str]]) -> None:
        start["status"] = int(status.partition(" ")[0])
        start["headers"] = [
            (name.lower().encode("latin-1"), value.strip().encode("latin-1"))
            for name, value in headers
        ]

    environ = build_environ(cast(Any, scope), cast(Any, BytesIO(scope[BODY])))
    with _in_turn() if scope["path"] in RECALLS else nullcontext():
        response = django(environ, start_response)
    try:
        return start, {"type": "http.response.body", "body": b"".join(response)}
    finally:
        response.close()


@contextmanager
def _in_turn() -> Iterator[None]:
    has_turn = _recalling.acquire(timeout=SECONDS_FOR_A_TURN)
    try:
        yield
    finally:
        if has_turn:
            _recalling.release()
