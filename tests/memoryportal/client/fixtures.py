"""One real portal for the whole run, and for each test a team and a machine of its own."""

import shutil

import pytest

from facts.citations import parse_citations
from tests.memoryportal.client.machines import Founder, Machine
from tests.portal import Portal
from tests.shop import FILES, MONEY_FACT


class ShopMachine(Machine):
    def __init__(self, folder, team=None):
        super().__init__(folder, team.remote if team else "https://git.invalid/acme/shop.git")
        self.team = team
        self.git.commit(FILES)

    def remember(self, fact=MONEY_FACT):
        return self.team.store(self, fact, parse_citations(fact["citations"]))


@pytest.fixture(scope="session")
def founder(migrated_home, tmp_path_factory):
    portal = Portal(tmp_path_factory.mktemp("teams") / "home")
    shutil.copytree(migrated_home, portal.home)
    try:
        yield Founder(portal.start())
    finally:
        portal.close()


@pytest.fixture
def team(founder):
    return founder.team()


@pytest.fixture
def dev(team, tmp_path):
    """A machine that is logged in, with a checkout of the team's repository."""
    return team.log_in(ShopMachine(tmp_path, team))


@pytest.fixture
def machine(tmp_path):
    """A machine that is not logged in."""
    return ShopMachine(tmp_path)
