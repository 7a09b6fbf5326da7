"""Reads each request's body, within limits of size and time, before a thread is spent on it."""

import asyncio
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import BytesIO
from tempfile import TemporaryFile
from typing import IO

from django.conf import settings
from starlette.datastructures import Headers
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from policies.errors import Refusal, TooLarge, TooMany, Unavailable

MEGABYTE = 1024 * 1024
IMPORT_MEGABYTES = 50
FORM_OVERHEAD = 64 * 1024
SECONDS_TO_DRAIN = 2
# A sender has this long for each PIECE of a body.
SECONDS_PER_PIECE = 20
PIECE = 16 * 1024
UPLOADS_PER_USER = 4

_uploading_users: list[int] = []


class TooSlow(Refusal):
    status = 408
    code = "too_slow"


def limit_bodies(app: ASGIApp) -> ASGIApp:
    async def limited(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)
        headers = Headers(scope=scope)
        size, is_chunked = int(headers.get("content-length", 0)), "transfer-encoding" in headers
        if not size and not is_chunked:
            return await app(scope, receive, send)
        with ExitStack() as stack:
            body: IO[bytes] = BytesIO()
            try:
                _require_within_limit(scope, size)
                if _is_import(scope) and (is_chunked or size > MEGABYTE):
                    # Imported late, since it needs Django to be set up.
                    from memoryportal.server.uploaders import uploading_user

                    user_id = await asyncio.to_thread(uploading_user, scope["path"], headers)
                    body = stack.enter_context(_spool_file(user_id))
                is_whole = await _read(scope, receive, body)
            except Refusal as refusal:
                return await _refuse(refusal, scope, receive, send)
            if is_whole:
                await app(_with_body(scope, body), _replay(body, receive), send)
        return None

    return limited


def _is_import(scope: Scope) -> bool:
    return bool(scope["path"].endswith("/import"))


def _limit(scope: Scope) -> int:
    if not _is_import(scope):
        return MEGABYTE
    return IMPORT_MEGABYTES * MEGABYTE + (0 if scope["path"].startswith("/api/") else FORM_OVERHEAD)


def _require_within_limit(scope: Scope, size: int) -> None:
    if size <= _limit(scope):
        return
    if _is_import(scope):
        raise TooLarge(f"The import is over the limit of {IMPORT_MEGABYTES} MB. Split the file.")
    raise TooLarge("The request body is over the limit of 1 MB. Send less at a time.")


@contextmanager
def _spool_file(user_id: int) -> Iterator[IO[bytes]]:
    if _uploading_users.count(user_id) >= UPLOADS_PER_USER:
        detail = f"You have {UPLOADS_PER_USER} imports under way. Wait for one to finish."
        raise TooMany(detail, retry_after=10)
    _uploading_users.append(user_id)
    try:
        with TemporaryFile(dir=settings.DATA_FOLDER) as file:
            yield file
    finally:
        _uploading_users.remove(user_id)


async def _read(scope: Scope, receive: Receive, body: IO[bytes]) -> bool:
    """Write the request's body to `body`. False if the sender left before its end."""
    loop, pieces = asyncio.get_running_loop(), 0
    try:
        async with asyncio.timeout(SECONDS_PER_PIECE) as deadline:
            while (message := await receive())["type"] == "http.request":
                body.write(message.get("body", b""))
                _require_within_limit(scope, body.tell())
                if not message.get("more_body"):
                    return True
                if body.tell() // PIECE > pieces:
                    pieces = body.tell() // PIECE
                    deadline.reschedule(loop.time() + SECONDS_PER_PIECE)
    except TimeoutError:
        raise TooSlow("The request's body came too slowly. Check the network, and retry.") from None
    except OSError as error:
        raise Unavailable(
            f"The upload cannot be kept: {error.strerror}. Tell the operator."
        ) from None
    return False


def _with_body(scope: Scope, body: IO[bytes]) -> Scope:
    """The request with its length stated, since WSGI cannot read a body without one."""
    framing = (b"content-length", b"transfer-encoding")
    headers = [header for header in scope["headers"] if header[0] not in framing]
    length = (b"content-length", str(body.tell()).encode())
    return {**scope, "headers": [*headers, length]}


def _replay(body: IO[bytes], receive: Receive) -> Receive:
    size, has_more = body.tell(), True
    body.seek(0)

    async def replay() -> Message:
        nonlocal has_more
        if not has_more:
            return await receive()
        data = body.read(MEGABYTE)
        has_more = body.tell() < size
        return {"type": "http.request", "body": data, "more_body": has_more}

    return replay


async def _refuse(refusal: Refusal, scope: Scope, receive: Receive, send: Send) -> None:
    headers = refusal.headers() | ({"Connection": "close"} if isinstance(refusal, TooSlow) else {})
    response: Response = PlainTextResponse(refusal.detail, headers=headers)
    if scope["path"].startswith(("/api/", "/mcp")):
        response = JSONResponse(refusal.as_json(), headers=headers)
    start = {"status": refusal.status, "headers": response.raw_headers}
    await send({"type": "http.response.start", **start})
    await send({"type": "http.response.body", "body": response.body, "more_body": True})
    # Closing on a client that is still sending would reset it before it reads the answer.
    with suppress(TimeoutError):
        async with asyncio.timeout(SECONDS_TO_DRAIN):
            while (await receive()).get("more_body"):
                pass
    await send({"type": "http.response.body"})
