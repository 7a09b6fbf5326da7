import pytest

from tests.repos import Repo


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo")
