import pytest

from tests.facts.overviews.helpers import stock


@pytest.fixture
def stocked(cast):
    stock(cast)
    return cast
