import subprocess
import sys
from pathlib import Path

import pytest

from tests.memoryportal.client.fixtures import founder, team  # noqa: F401

# The commit of each released version of the stored formats.
RELEASES = {"v1": "3194340", "v2": "4a865ae"}


@pytest.fixture(scope="session", params=RELEASES)
def release(request, tmp_path_factory):
    """Environment variables with which `python -m memoryportal` runs the released code."""
    commit, folder = RELEASES[request.param], tmp_path_factory.mktemp("release")
    archive = subprocess.run(
        ["git", "archive", commit], cwd=Path(__file__).parents[2], capture_output=True
    )
    if archive.returncode:
        pytest.skip(f"Commit {commit} is not in this clone. Run `git fetch --unshallow`.")
    subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)
    env = {"PYTHONPATH": str(folder), "PYTHONDONTWRITEBYTECODE": ""}
    script = "print(__import__('memoryportal').__file__)"
    found = subprocess.check_output([sys.executable, "-c", script], cwd=folder.parent, env=env)
    assert found.startswith(bytes(folder))
    return env
