import pytest
from django.conf import settings

from tests.production.postgres import Postgres


@pytest.fixture(scope="session")
def postgres():
    with Postgres.running() as server:
        yield server


@pytest.fixture
def new_database(request):
    """Makes the settings for an empty database of the kind that the suite runs on."""
    if settings.DATABASES["default"]["ENGINE"].endswith("sqlite3"):
        return dict
    return request.getfixturevalue("postgres").new_database
