"""What commands share: a database that is ready, and refusals as plain errors."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from policies.errors import Refusal

MIGRATING = int.from_bytes(b"memport")


class PortalCommand(BaseCommand):
    """Works on a data folder that was never served."""

    # They would import every page, which takes longer than the command does.
    requires_system_checks = []

    def execute(self, *args: Any, **options: Any) -> str | None:
        if _is_behind():
            migrate()
        try:
            return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(refusal.detail) from refusal


def migrate() -> None:
    with _one_at_a_time():
        call_command("migrate", interactive=False, verbosity=0)
        call_command("createcachetable", verbosity=0)
    if connection.vendor == "sqlite":
        database = Path(connection.settings_dict["NAME"])
        for file in database.parent.glob(f"{database.name}*"):
            file.chmod(0o600)


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    """A script may start the server and run a command in the same moment."""
    folder = os.open(settings.DATA_FOLDER, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        with _one_node_at_a_time():
            yield
    finally:
        os.close(folder)


@contextmanager
def _one_node_at_a_time() -> Iterator[None]:
    if connection.vendor != "postgresql":
        yield
        return
    with connection.cursor() as cursor:
        # Asked again and again, since a migration may take longer than a lock is waited for.
        while not cursor.execute(f"SELECT pg_try_advisory_lock({MIGRATING})").fetchone()[0]:
            time.sleep(0.2)
        try:
            yield
        finally:
            cursor.execute(f"SELECT pg_advisory_unlock({MIGRATING})")


def _is_behind() -> bool:
    with _one_at_a_time():
        executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))
