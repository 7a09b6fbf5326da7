import os

import pytest
from hypothesis import settings

pytest_plugins = [
    "tests.cast",
    "tests.gitservers",
    "tests.shop",
    "tests.model",
    "tests.portal",
    "tests.hosted",
]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Where everything is installed, as in CI, a skipped test is a failed one."""
    report = yield
    if report.skipped and os.environ.get("MEMORYPORTAL_TESTS_REQUIRE_ALL"):
        report.outcome = "failed"
        report.longrepr = f"Skipped, which is not allowed here: {report.longrepr[-1]}"
    return report
