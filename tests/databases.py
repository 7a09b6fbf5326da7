"""A pytest plugin: a migrated SQLite database, which the suite and its portals start from.

Migrating takes ten seconds, so the file is kept in pytest's cache until a migration changes.
"""

import hashlib
import math
import shutil
from pathlib import Path

import pytest
from django.apps import apps
from django.db import connection

from facts.mirrors.processes import locked
from tests.portal import Portal


def _migrations_digest():
    digest = hashlib.sha256()
    for app in apps.get_app_configs():
        for file in sorted(Path(app.path).glob("migrations/*.py")):
            digest.update(f"{app.label}/{file.name}".encode() + file.read_bytes())
    return digest.hexdigest()[:16]


@pytest.fixture(scope="session")
def migrated_database(pytestconfig, tmp_path_factory):
    cache = getattr(pytestconfig, "cache", None)
    folder = cache.mkdir("databases") if cache else tmp_path_factory.mktemp("databases")
    file = folder / f"{_migrations_digest()}.sqlite3"
    with locked(folder / "lock", math.inf):
        if not file.exists():
            portal = Portal(tmp_path_factory.mktemp("migrating") / "home")
            portal.manage("migrate")
            # Copied under another name first, so that an interrupted run leaves no half file.
            Path(shutil.copy(portal.home / "portal.sqlite3", folder / "draft")).replace(file)
    return file


@pytest.fixture(scope="session")
def migrated_home(migrated_database, tmp_path_factory):
    """A data folder to copy."""
    portal = Portal(tmp_path_factory.mktemp("migrated") / "home")
    portal.home.mkdir(mode=0o700)
    shutil.copy(migrated_database, portal.home / "portal.sqlite3")
    portal.manage("migrate")
    return portal.home


@pytest.fixture(scope="session")
def django_db_keepdb(django_db_keepdb, django_db_modify_db_settings, request):
    """On SQLite, hands pytest-django a copy as a kept database, which has nothing to migrate."""
    if connection.vendor != "sqlite":
        return django_db_keepdb
    name = connection.settings_dict["TEST"]["NAME"]
    shutil.copy(request.getfixturevalue("migrated_database"), name)
    return True
