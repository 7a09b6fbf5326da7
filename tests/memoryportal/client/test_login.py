import json
import re
import stat
from subprocess import PIPE, Popen

from tests.memoryportal.client.machines import PROGRAM
from tests.memoryportal.client.stand_ins import pointing_at, stand_in
from tests.policies.views.clients import signed_in, words
from tests.portal import PATIENCE

SAVED = ".config/memoryportal/login.json"
CODES = {"device_code": "d", "user_code": "ABCD-EFGH", "expires_in": 60, "interval": 0}
USER = {"username": "someone", "token": {"surface": "cli"}}


def device_flow(*answers):
    replies = [(200, CODES | {"verification_url_complete": "/device"}), *answers, (200, USER)]
    return stand_in(lambda request: request.reply(*replies.pop(0)))


def test_a_code_is_polled_for_until_it_is_approved(machine):
    pending = (400, {"code": "authorization_pending", "detail": "Wait."})
    with device_flow(pending, pending, (200, {"token": "issued"})) as server:
        done = machine.run("login", server.url)
    assert done.returncode == 0
    assert "ABCD-EFGH" in done.stderr
    assert "issued" not in done.stdout + done.stderr
    assert json.loads((machine.home / SAVED).read_text())["token"] == "issued"
    assert stat.S_IMODE((machine.home / SAVED).stat().st_mode) == 0o600


def test_a_denied_code_saves_nothing(machine):
    with device_flow((400, {"code": "access_denied", "detail": "Denied."})) as server:
        assert machine.refusal("login", server.url)["code"] == "access_denied"
    assert not (machine.home / SAVED).exists()


def test_a_wrong_token_leaves_the_saved_one(dev, team):
    assert dev.refusal("login", team.portal.url, "--token", "wrong")["code"] == "invalid_token"
    assert dev.json("status")["username"] == team.user


def test_the_saved_token_goes_to_no_other_url(dev):
    with stand_in(lambda request: request.reply(200, {})) as other:
        assert dev.refusal("status", env=pointing_at(other.url, ""))["code"] == "not_logged_in"
    assert not other.requests


def test_logout_revokes_the_token(dev, team):
    assert dev.json("logout")["revoked"]
    assert dev.refusal("status")["code"] == "not_logged_in"
    assert team.portal.api(team.token).get("/user").status_code == 401


def test_status_says_what_is_on_and_why_not(dev, team):
    dev.output("connect", "codex")
    shown = dev.output("status")
    assert all(text in shown for text in (team.user, team.repo, "Facts        on.", "codex"))
    team.call("PATCH", f"/repos/{team.repo}/policy", memory="disabled")
    team.call("PATCH", "/user/policy", memory="read_only")
    shown = dev.output("status")
    assert "Facts        off. Memory is off for the repository" in shown
    assert "Preferences  read-only." in shown


def test_help_names_every_command(machine):
    assert all(name in machine.output("--help") for name in ("serve", "manage", "recall"))
    assert "EVENT" in machine.output("hook", "--help")
    assert machine.output("--version").startswith("memoryportal ")
    assert "`recall`" in machine.run("recal").stderr


def test_a_code_that_is_approved_on_the_real_portal_logs_in(cast, live_server, settings, machine):
    settings.PUBLIC_URL = live_server.url
    command = [PROGRAM, "login", live_server.url, "--name", "laptop"]
    with Popen(command, env=machine.env, stderr=PIPE, text=True) as login:
        try:
            link = login.stderr.readline().split()[1]
            code = re.search(r"code (\S+)\.", login.stderr.readline())[1]
            browser = signed_in(cast.writer)
            assert "laptop" in words(browser.get(link.removeprefix(live_server.url)))
            browser.post("/login/device", {"code": code, "do": "approve"})
            assert login.wait(PATIENCE) == 0
        finally:
            login.kill()
    assert machine.json("status")["username"] == "writer"
