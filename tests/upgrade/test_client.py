"""A client and a portal of different releases refuse each other, and say what to install."""

import json
import re
import sys
from contextlib import closing

import pytest

from memoryportal.protocol import version
from tests.memoryportal.client.fixtures import ShopMachine
from tests.memoryportal.client.machines import Founder
from tests.memoryportal.client.stand_ins import pointing_at
from tests.portal import Portal
from tests.shop import MONEY_FACT

SESSION_START = ("hook", "--agent", "claude", "session-start")


class ReleasedMachine(ShopMachine):
    def run(self, *arguments, **options):
        return self.execute(sys.executable, "-P", "-m", "memoryportal", *arguments, **options)


@pytest.fixture
def old(release, team, tmp_path):
    machine = ReleasedMachine(tmp_path, team)
    machine.env |= release | pointing_at(team.portal.url, team.token)
    return machine


def wheel_named_in(text, portal):
    (url,) = re.findall(r"`pipx install --force (\S+)`", text)
    return portal.get(url.removeprefix(portal.url)).content


def test_each_command_of_a_released_client_names_the_wheel_and_gets_no_fact(old, team):
    id = old.remember()
    login = ("login", team.portal.url, "--token", team.token)
    for command in (["recall"], ["vote", id, "up"], ["review"], ["status"], login):
        done = old.run(*command)
        assert (done.returncode, done.stdout) == (2, "")
        assert wheel_named_in(done.stderr, team.portal).startswith(b"PK")


def test_a_released_hook_sends_its_user_to_a_command_that_names_the_wheel(old):
    old.remember()
    done = old.run(*SESSION_START, stdin='{"session_id": "s"}')
    assert list(answer := json.loads(done.stdout)) == ["systemMessage"]
    assert "Run `memoryportal login`" in answer["systemMessage"]


def test_a_client_with_another_number_is_refused_before_it_stores(team):
    headers = {"User-Agent": version.USER_AGENT, version.HEADER: "999"}
    wish = {"subject": "tone", "fact": "Be brief."}
    refusal = team.agent.post("/user/preferences", json=wish, headers=headers).json()
    assert refusal["code"] == "wrong_client"
    assert wheel_named_in(refusal["detail"], team.portal).startswith(b"PK")
    assert team.agent.get("/user/preferences").json()["results"] == []


def test_todays_client_refuses_a_released_portal(release, tmp_path):
    with closing(Portal(tmp_path / "portal", env=release)) as portal:
        team = Founder(portal.start(), teams=1).team()
        machine = ShopMachine(tmp_path, team)
        machine.env |= pointing_at(portal.url, team.token)
        machine.remember()
        refusal = machine.refusal("recall")
        answer = json.loads(machine.output(*SESSION_START, stdin='{"session_id": "s"}'))
        has_wheel = portal.get("/client").is_redirect
    assert refusal["code"] == "wrong_client"
    assert ("pipx install --force" if has_wheel else "upgraded") in refusal["detail"]
    assert refusal["detail"] in answer["systemMessage"]
    assert MONEY_FACT["fact"] not in str(answer)
