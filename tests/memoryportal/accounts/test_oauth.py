"""The life of a grant. tests/browser/test_oauth.py runs the MCP SDK's client against a server."""

import base64
import hashlib
from datetime import timedelta
from urllib.parse import parse_qsl, urlsplit

import pytest
import time_machine
from allauth.idp.oidc.models import Client as OAuthClient
from django.contrib.auth.hashers import make_password
from django.test import Client
from django.utils import timezone

from audit.models import Event
from policies import oauth_grants
from policies.actions import accounts, tokens
from policies.actors import SYSTEM, Actor
from policies.authentication import authenticate
from policies.errors import Unauthenticated
from tests.policies.views.clients import signed_in

CALLBACK, VERIFIER = "http://127.0.0.1:1/callback", "v" * 50
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode()[:-1]
ELSEWHERE = "https://other.example/mcp"


def register(**more):
    body = {
        "client_name": "Quill",
        "redirect_uris": [CALLBACK],
        "token_endpoint_auth_method": "none",
    }
    return Client().post("/oauth/register", body | more, "application/json")


class Agent:
    def __init__(self, user):
        self.browser, self.id = signed_in(user), register().json()["client_id"]

    def ask(self, **more):
        query = {"client_id": self.id, "redirect_uri": CALLBACK, "response_type": "code"}
        query |= {"code_challenge": CHALLENGE, "code_challenge_method": "S256", "state": "s"}
        return self.browser.get("/oauth/authorize", query | more)

    def answer(self, **more):
        form = {"request": self.ask().context["form"].initial["request"], "surface": "cli"}
        reply = self.browser.post("/oauth/authorize", form | {"action": "grant"} | more)
        return dict(parse_qsl(urlsplit(reply.get("Location", "")).query))

    def post(self, path, **form):
        return Client().post(f"/oauth/{path}", {"client_id": self.id, **form})

    def exchange(self, code, **more):
        form = {"code": code, "redirect_uri": CALLBACK, "code_verifier": VERIFIER} | more
        return self.post("token", grant_type="authorization_code", **form).json()

    def grant(self, **more):
        return self.exchange(self.answer(**more)["code"])

    def refresh(self, grant):
        form = {"grant_type": "refresh_token", "refresh_token": grant["refresh_token"]}
        return self.post("token", **form).json()


@pytest.fixture
def agent(cast):
    return Agent(cast.owner)


def actor_of(grant):
    try:
        return authenticate({"Authorization": f"Bearer {grant['access_token']}"}, oauth=True)
    except Unauthenticated:
        return None


def test_a_grant_is_an_agent_token_for_mcp_alone(cast, agent, client):
    grant = agent.grant(surface="cloud_agent", repositories=[cast.shop.pk])
    actor = actor_of(grant)
    assert (actor.user, actor.surface) == (cast.owner, "cloud_agent")
    assert actor.token.repository_ids == [cast.shop.pk]
    assert "Quill" in agent.browser.get("/settings/tokens").text
    assert Event.objects.get(action="token.create", data__token_id=actor.token.pk).actor == "owner"
    headers = {"Authorization": f"Bearer {grant['access_token']}"}
    assert client.get("/api/v1/user", headers=headers).status_code == 401
    for other in (grant["refresh_token"], actor.token.digest):
        assert not actor_of({"access_token": other})


def test_nothing_is_granted_without_consent_to_an_agents_surface(cast, agent):
    assert agent.answer(action="deny") == {"error": "access_denied", "state": "s"}
    assert agent.answer(surface="admin") == {}
    for more in ({"prompt": "none"}, {"code_challenge": ""}, {"redirect_uri": ELSEWHERE}):
        assert agent.ask(**more).status_code == 400
    assert not cast.owner.tokens.exists()


@pytest.mark.parametrize("by", ["user", "agent", "deactivation"])
def test_a_revoked_grant_is_refused(cast, agent, by):
    token = actor_of(grant := agent.grant()).token
    if by == "user":
        tokens.revoke_token(actor=Actor(cast.owner), token=token)
    elif by == "agent":
        agent.post("revoke", token=grant["refresh_token"])
    else:
        for active in (False, True):
            accounts.set_active(actor=SYSTEM, user=cast.owner, active=active)
    assert (actor_of(grant), agent.refresh(grant)["error"]) == (None, "invalid_grant")
    assert not cast.owner.tokens.filter(revoked_at=None).exists()


def test_an_expired_grant_is_refused(agent):
    grant, code, now = agent.grant(), agent.answer()["code"], timezone.now()
    with time_machine.travel(now + timedelta(days=80)):
        assert (actor_of(grant), agent.exchange(code)["error"]) == (None, "invalid_grant")
        assert actor_of(grant := agent.refresh(grant))
    with time_machine.travel(now + timedelta(days=91)):
        assert agent.refresh(grant)["error"] == "invalid_grant"


def test_a_replayed_code_is_refused(agent, django_capture_on_commit_callbacks):
    code = agent.answer()["code"]
    assert agent.exchange(code, code_verifier="w" * 50)["error"] == "invalid_grant"
    assert actor_of(second := agent.refresh(agent.exchange(code)))
    with django_capture_on_commit_callbacks(execute=True):
        assert agent.exchange(code)["error"] == "invalid_grant"
    assert not actor_of(second)


def test_a_replayed_refresh_token_ends_its_grant_and_no_other(cast, agent):
    first, other = agent.grant(), agent.grant()
    latest = agent.refresh(agent.refresh(first))
    assert agent.refresh(first)["error"] == "invalid_grant"
    assert (actor_of(latest), agent.refresh(latest)["error"]) == (None, "invalid_grant")
    assert cast.owner.tokens.get(revoked_at=None) == actor_of(agent.refresh(other)).token
    assert Event.objects.filter(action="token.revoke").count() == 1


def test_a_confidential_client_needs_its_secret_which_has_a_quick_hash(agent):
    made = register(token_endpoint_auth_method="client_secret_post").json()
    agent.id, secret = made["client_id"], made["client_secret"]
    stored = OAuthClient.objects.filter(pk=agent.id)
    assert stored.get().secret.startswith("client_secret$1$")
    stored.update(secret=make_password(secret))
    code = agent.answer()["code"]
    for wrong in ("", "wrong"):
        assert agent.exchange(code, client_secret=wrong)["error"] == "invalid_client"
    assert actor_of(agent.exchange(code, client_secret=secret))
    assert stored.get().secret.startswith("client_secret$1$")


def test_another_audience_is_refused(agent, settings):
    assert "grants access only to" in agent.ask(resource=ELSEWHERE).text
    code = agent.answer()["code"]
    assert agent.exchange(code, resource=ELSEWHERE)["error"] == "invalid_target"
    assert actor_of(grant := agent.exchange(code, resource=oauth_grants.resource()))
    settings.PUBLIC_URL = "https://other.example"
    assert not actor_of(grant)


@pytest.mark.parametrize(
    ("uri", "status"),
    [
        ("cursor://app/callback", 201),
        ("https://app.example/callback", 201),
        ("http://app.example/callback", 400),
        ("https://app.example\\@localhost/", 400),
        ("javascript:void(0)", 400),
        ("http://[", 400),
    ],
)
def test_redirect_addresses(db, uri, status):
    assert register(redirect_uris=[uri]).status_code == status


def test_an_operator_switches_registration_off(agent, settings, client):
    settings.OAUTH_REGISTRATION = False
    assert register().status_code == 403
    assert "registration" not in client.get("/.well-known/oauth-authorization-server").text
    assert actor_of(agent.grant())
