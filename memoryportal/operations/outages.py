"""Distinguishes a failure of the database or disk from a bug in the portal's own code."""

import errno
import sqlite3
from collections.abc import Iterator

from django.conf import settings
from django.db import Error, InterfaceError, OperationalError
from django.db.backends.base.base import BaseDatabaseWrapper

from policies.errors import Unavailable

DOWN = "The portal's database does not answer."
BUSY = "The portal's database is locked by another program."
FULL = "The portal's disk is full or cannot be written to."
DAMAGED = "The portal's database is damaged."

SQLITE_CAUSES = {
    sqlite3.SQLITE_BUSY: BUSY,
    sqlite3.SQLITE_LOCKED: BUSY,
    sqlite3.SQLITE_PROTOCOL: BUSY,
    sqlite3.SQLITE_FULL: FULL,
    sqlite3.SQLITE_IOERR: FULL,
    sqlite3.SQLITE_READONLY: FULL,
    sqlite3.SQLITE_CANTOPEN: DOWN,
    sqlite3.SQLITE_CORRUPT: DAMAGED,
    sqlite3.SQLITE_NOTADB: DAMAGED,
}
# Keyed by SQLSTATE prefix. The first match wins.
POSTGRESQL_CAUSES = {
    "55P03": BUSY,
    "40P01": BUSY,
    "53100": FULL,
    "58": FULL,
    "25006": FULL,
    "XX001": DAMAGED,
    "08": DOWN,
    "53": DOWN,
    "57": DOWN,
}
DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)


class Outage(Unavailable):
    code = "database_unavailable"

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause} Try again shortly; if it goes on, tell whoever runs the portal.")
        self.cause = cause

    def headers(self) -> dict[str, str]:
        return {"Retry-After": "5"}


def find_outage(error: BaseException | None) -> Outage | None:
    cause = next(filter(None, map(_cause, exception_chain(error))), "")
    return Outage(cause) if cause else None


def exception_chain(error: BaseException | None) -> Iterator[BaseException]:
    """The error, then each exception in the chain that caused it."""
    seen: list[BaseException] = []
    while error is not None and error not in seen:
        yield error
        seen.append(error)
        error = error.__cause__ or error.__context__


def limit_waiting(connection: BaseDatabaseWrapper, **signal_arguments: object) -> None:
    """Limit PostgreSQL's waits: by default forever for a lock, and hours for a dead client."""
    if connection.vendor == "postgresql":
        connection.connection.execute(
            f"SET lock_timeout = '{settings.DATABASE_TIMEOUT:d}s'; SET tcp_keepalives_idle = 10; "
            "SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3"
        )


def make_up_for_outage(**signal_arguments: object) -> bool:
    """Give any grace that is due before a request or a task. False if the database failed."""
    # Imported late, since it needs Django to be set up.
    from facts.actions.grace import make_up_for_gap

    try:
        make_up_for_gap()
    except Error:
        # The request or task meets the same failure and reports it, and a sweep tries again first.
        return False
    return True


def _cause(error: BaseException) -> str:
    if isinstance(error, OSError):
        return FULL if error.errno in DISK_ERRORS else ""
    if not isinstance(error, Error):
        return ""
    if isinstance(driver := error.__cause__, sqlite3.Error):
        return SQLITE_CAUSES.get(getattr(driver, "sqlite_errorcode", 0) & 0xFF, "")
    if state := getattr(driver, "sqlstate", None):
        return next(
            (why for start, why in POSTGRESQL_CAUSES.items() if state.startswith(start)), ""
        )
    return DOWN if isinstance(error, OperationalError | InterfaceError) else ""
