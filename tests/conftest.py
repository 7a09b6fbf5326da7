import gc
import os

import pytest
from django.db import connection
from hypothesis import settings

pytest_plugins = [
    "tests.cast",
    "tests.gitservers",
    "tests.shop",
    "tests.model",
    "tests.portal",
    "tests.databases",
    "tests.hosted",
    "tests.postgres",
]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

DATABASE_FIXTURES = {"db", "transactional_db", "live_server", "new_database"}
# A test is slow if it uses one of these, directly or through another fixture.
SLOW_FIXTURES = {
    "browser",
    "agents_cache",
    "migrated_home",
    "gitea",
    "live_server",
    "postgres",
    "release",
    "ssh_git",
}
MARKERS = (
    "slow: needs a browser, an agent, a server or an install, or sweeps over pages, roles or seeds",
    "unfetched: the `shop` fixture leaves the first fetch of its mirror to the test",
)


def pytest_configure(config):
    # By default Python looks for garbage after every 700 new objects, many times in each request.
    gc.set_threshold(50_000)
    for marker in MARKERS:
        config.addinivalue_line("markers", marker)


def pytest_itemcollected(item):
    if SLOW_FIXTURES & set(item.fixturenames):
        item.add_marker("slow")


def pytest_collection_finish():
    """Spare the garbage collector from walking every imported module again and again."""
    gc.collect()
    gc.freeze()


def pytest_collection_modifyitems(config, items):
    """On PostgreSQL, leave out what would only repeat the run on SQLite."""
    if connection.vendor == "postgresql":
        config.hook.pytest_deselected(items=[item for item in items if not uses_database(item)])
        items[:] = filter(uses_database, items)


def uses_database(item):
    return bool(DATABASE_FIXTURES & set(item.fixturenames) or item.get_closest_marker("django_db"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Where everything is installed, as in CI, a skipped test is a failed one."""
    report = yield
    if report.skipped and os.environ.get("MEMORYPORTAL_TESTS_REQUIRE_ALL"):
        report.outcome = "failed"
        report.longrepr = f"Skipped, which is not allowed here: {report.longrepr[-1]}"
    return report
