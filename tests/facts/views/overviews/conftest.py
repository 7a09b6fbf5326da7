import pytest

from tests.facts.views.overviews.helpers import stock


@pytest.fixture
def stocked(cast):
    stock(cast)
    return cast
