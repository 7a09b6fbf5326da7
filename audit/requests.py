"""An id for each request, which ties its events and log lines together."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.http import HttpRequest, HttpResponseBase

Handler = Callable[[HttpRequest], HttpResponseBase]

_request_id: ContextVar[str] = ContextVar("request_id", default="")


def current_request_id() -> str:
    return _request_id.get()


@contextmanager
def new_request_id() -> Iterator[str]:
    reset_token = _request_id.set(uuid.uuid4().hex)
    try:
        yield _request_id.get()
    finally:
        _request_id.reset(reset_token)


def request_id_middleware(get_response: Handler) -> Handler:
    def handle(request: HttpRequest) -> HttpResponseBase:
        with new_request_id() as request_id:
            response = get_response(request)
        response["X-Request-Id"] = request_id
        return response

    return handle
