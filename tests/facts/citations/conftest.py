import pytest

from facts.citations.git import contents
from tests.repos import Repo


@pytest.fixture
def repo(tmp_path):
    # Other tests commit the same files.
    contents.clear()
    return Repo(tmp_path / "repo")
