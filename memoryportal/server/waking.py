"""Holds back the first requests of a process that slept, until memory has had its grace."""

import asyncio
import time
from contextlib import closing

from django.db import connection
from starlette.types import ASGIApp, Receive, Scope, Send

from memoryportal.operations.outages import make_up_for_outage

SECONDS_BETWEEN_CHECKS = 600


def give_grace_first(app: ASGIApp) -> ASGIApp:
    checked_at = time.time()

    async def awake(scope: Scope, receive: Receive, send: Send) -> None:
        nonlocal checked_at
        # This is the wall clock, since the monotonic one stands still while a machine sleeps.
        now = time.time()
        if now - checked_at > SECONDS_BETWEEN_CHECKS and await asyncio.to_thread(_check):
            checked_at = now
        await app(scope, receive, send)

    return awake


def _check() -> bool:
    with closing(connection):
        return make_up_for_outage()
