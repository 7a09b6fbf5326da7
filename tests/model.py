"""A pytest plugin: the real embedding model, downloaded once to the user's cache folder."""

import pytest
from platformdirs import user_cache_path

from facts.ranking.embedding import DEFAULT_MODEL, Embedder, download


@pytest.fixture(scope="session")
def model_folder():
    try:
        return download(DEFAULT_MODEL, user_cache_path("memoryportal") / "models")
    except OSError as error:
        pytest.skip(f"{DEFAULT_MODEL} cannot be downloaded: {error}")


@pytest.fixture(scope="session")
def embedder(model_folder):
    return Embedder(model_folder)
