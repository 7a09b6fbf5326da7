import pytest

from tests.agents.drivers import DRIVERS
from tests.agents.model import ScriptedModel
from tests.memoryportal.client.fixtures import dev, founder, team  # noqa: F401


@pytest.fixture
def model():
    with ScriptedModel() as server:
        yield server
        server.shutdown()


@pytest.fixture(scope="session")
def agents_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("agents-cache")


@pytest.fixture
def connected(dev, model, agents_cache):  # noqa: F811
    """Gives the named agent, set up on `dev` by `memoryportal connect`."""
    return lambda name: DRIVERS[name](dev, model, agents_cache).connect()


@pytest.fixture(params=DRIVERS)
def agent(request, connected):
    return connected(request.param)
