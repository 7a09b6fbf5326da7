import pytest

from tests.cast import api
from tests.memoryportal.spaces.helpers import add_vault, build


@pytest.fixture
def space(cast):
    """acme's, made by the writer."""
    return build(api(cast.writer), org="acme", instructions="Prices include VAT.")


@pytest.fixture
def vault(cast, tmp_path):
    return add_vault(cast, tmp_path / "vault")
