"""Writes a backup: a consistent snapshot of the whole portal, which can keep serving."""

import math
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model
from django.utils import timezone

from audit.chain import audited
from facts.mirrors.processes import locked, process_group
from memoryportal.operations.backups import tables
from memoryportal.operations.backups.archive import Manifest, Table, write_manifest, write_rows
from memoryportal.operations.secret_key import require_same_key
from policies.actors import SYSTEM
from policies.errors import Conflict, Invalid
from policies.events import log_event

SCRATCH_FILES = ("draft", "lock", "snapshot.sqlite3")


def back_up(path: Path, *, with_key: bool = True) -> Manifest:
    """Write a backup to `path`. A failure leaves no partial file."""
    if os.path.lexists(path):
        raise Conflict(f"{path} exists. Choose another name, or remove it first.")
    # Work beside the file, since the system's temporary folder may be small and is shared.
    with _backing_up(path.parent) as scratch:
        draft = scratch / "draft"
        draft.touch(0o600)
        with draft.open("wb") as file:
            manifest = _write_archive(file, scratch, with_key)
            os.fsync(file.fileno())
        draft.rename(path)
    return manifest


def back_up_to_pipe(pipe: BinaryIO, *, with_key: bool = True) -> Manifest:
    with _backing_up(settings.DATA_FOLDER) as scratch:
        return _write_archive(pipe, scratch, with_key)


@contextmanager
def _backing_up(folder: Path) -> Iterator[Path]:
    """Check the portal and record the backup. Gives a private scratch folder inside `folder`."""
    if not tables.has_portal_data():
        raise Invalid("This database holds no portal. Check MEMORYPORTAL_HOME and DATABASE_URL.")
    require_same_key()
    _remove_leftovers(folder)
    scratch = Path(tempfile.mkdtemp(prefix=".backup-", dir=folder)).absolute()
    # The folder is locked while in use, and deleted even if this process is killed.
    with process_group(scratch), locked(scratch / "lock", math.inf):
        with audited():
            log_event(SYSTEM, "site.backup")
        yield scratch


def _write_archive(file: BinaryIO, scratch: Path, with_key: bool) -> Manifest:
    with _snapshot(scratch), ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        manifest = _write(archive, with_key)
    file.flush()
    return manifest


def _remove_leftovers(parent: Path) -> None:
    """Delete the folders of backups that a power cut ended. They hold a copy of the database."""
    for folder in parent.glob(".backup-????????"):
        # TimeoutError, for a backup that still runs, is an OSError too.
        with suppress(OSError):
            if all(file.name.startswith(SCRATCH_FILES) for file in folder.iterdir()):
                with locked(folder / "lock", 0):
                    shutil.rmtree(folder)


def _write(archive: ZipFile, with_key: bool) -> Manifest:
    loader = MigrationLoader(connection)
    replaced = {key for squashed in loader.replacements.values() for key in squashed.replaces}
    if loader.applied_migrations.keys() - loader.disk_migrations.keys() - replaced:
        raise Conflict("The database belongs to a newer release. Back it up with that one.")
    applied = sorted(loader.applied_migrations.keys() & loader.graph.nodes.keys())
    models = tables.models_after(applied)
    manifest = Manifest(
        release=version("memoryportal"),
        made_at=timezone.now().isoformat(timespec="seconds"),
        secret_key=settings.SECRET_KEY if with_key else "",
        migrations=[list(key) for key in applied],
        tables={name: _write_table(archive, model) for name, model in models.items()},
    )
    write_manifest(archive, manifest)
    return manifest


def _write_table(archive: ZipFile, model: type[Model]) -> Table:
    columns = [field.attname for field in model._meta.local_concrete_fields]
    rows = model._base_manager.order_by("pk").values_list(*columns).iterator(500)
    return Table(columns, write_rows(archive, model._meta.db_table, rows), tables.last_id(model))


@contextmanager
def _snapshot(scratch: Path) -> Iterator[None]:
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
        return
    # A long reader would keep deletions from emptying the WAL, so read from a quick copy.
    live, copy = connection.settings_dict["NAME"], scratch / "snapshot.sqlite3"
    with closing(sqlite3.connect(copy)) as target, connection.wrap_database_errors:
        connection.connection.backup(target)
    _reconnect(copy)
    try:
        yield
    finally:
        _reconnect(live)


def _reconnect(file: Path) -> None:
    connection.close()
    connection.settings_dict["NAME"] = file
