"""What commands share: a database that is ready, and refusals as plain errors."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from policies.errors import Refusal

MIGRATION_LOCK_ID = int.from_bytes(b"memport")


class PortalCommand(BaseCommand):
    """A command whose new files are private, and whose expected failures print as one line."""

    # The checks would import every page, which takes longer than the command does.
    requires_system_checks = []
    migrates_first = True

    def execute(self, *args: Any, **options: Any) -> str | None:
        umask = os.umask(0o077)
        try:
            if self.migrates_first and _has_unapplied_migrations():
                migrate()
            return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(refusal.detail) from refusal
        except DatabaseError as error:
            raise CommandError(f"The database failed: {error}") from error
        except OSError as error:
            detail = f"Cannot write there: {error.strerror}. Check the folder."
            raise CommandError(detail) from error
        finally:
            os.umask(umask)


def migrate() -> None:
    with _migration_lock():
        call_command("migrate", interactive=False, verbosity=0)
        call_command("createcachetable", verbosity=0)
    if connection.vendor == "sqlite":
        database = Path(connection.settings_dict["NAME"])
        for file in database.parent.glob(f"{database.name}*"):
            file.chmod(0o600)


@contextmanager
def _migration_lock() -> Iterator[None]:
    """Lock out other processes, since the server and a command may both start to migrate."""
    with ExitStack() as cleanup:
        folder = os.open(settings.DATA_FOLDER, os.O_RDONLY)
        cleanup.callback(os.close, folder)
        fcntl.flock(folder, fcntl.LOCK_EX)
        if connection.vendor == "postgresql":
            cursor = cleanup.enter_context(connection.cursor())
            # For other hosts. Polled, since a migration may outlast the lock timeout.
            while not cursor.execute(
                f"SELECT pg_try_advisory_lock({MIGRATION_LOCK_ID})"
            ).fetchone()[0]:
                time.sleep(0.2)
            cleanup.callback(cursor.execute, f"SELECT pg_advisory_unlock({MIGRATION_LOCK_ID})")
        yield


def _has_unapplied_migrations() -> bool:
    with _migration_lock():
        executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))
