"""Against a real OpenID provider on loopback."""

import socket
from datetime import timedelta
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest
import time_machine
from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret
from allauth.socialaccount.models import SocialAccount
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.test import Client
from django.utils import timezone
from oidc_provider_mock import run_server_in_thread

from audit.models import Event
from memoryportal.accounts.claims import Claims
from policies import roles
from policies.actions import accounts, teams
from policies.actors import SYSTEM
from policies.models import User
from tests.memoryportal.accounts.helpers import NEW_PASSWORD, who
from tests.policies.views.clients import signed_in

START = "/accounts/oidc/sso/login/"
VERIFIED = {"email": "ada@example.com", "email_verified": True}


def use_provider(settings, issuer):
    app = {"provider_id": "sso", "name": "Example", "client_id": "portal", "secret": "unchecked"}
    app["settings"] = {"server_url": issuer, "oauth_pkce_enabled": True}
    settings.SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [app]}}
    settings.OIDC_ISSUER = issuer


@pytest.fixture
def sign_on(db, settings, monkeypatch):
    """Goes to the provider as `subject`, and returns the portal's answer on coming back."""
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
    with run_server_in_thread() as server, httpx.Client(trust_env=False) as provider:
        use_provider(settings, issuer := f"http://localhost:{server.server_port}")

        def go(client, subject="1", *, start=START, form=None, **claims):
            provider.put(f"{issuer}/users/{subject}", json=claims).raise_for_status()
            authorize = client.post(start, form).url
            answer = provider.post(authorize, data={"sub": subject})
            assert answer.is_redirect, answer.text
            return client.get(answer.headers["Location"])

        yield go


def test_the_first_sign_in_creates_the_account(cast, sign_on):
    for name in ("ada", "renamed"):
        sign_on(client := Client(), preferred_username=name, **VERIFIED)
        assert who(client) == "ada"
    ada = User.objects.get(email="ada@example.com")
    assert not ada.has_usable_password()
    assert not ada.is_superuser
    actions = Event.objects.filter(user="ada").values_list("action", flat=True)
    assert sorted(actions) == ["user.connect_sign_on", "user.create"]
    assert client.post("/accounts/password/set/", NEW_PASSWORD).url == "/accounts/"


def test_a_session_is_brief_until_the_sign_on_succeeds(cast, sign_on, client, settings):
    client.post(START)
    assert client.session.get_expiry_age() == 900
    sign_on(client, preferred_username="ada")
    assert client.session.get_expiry_age() == settings.SESSION_COOKIE_AGE


def test_it_does_not_use_up_the_first_run_link(sign_on, client):
    assert "no operator yet" in sign_on(client, preferred_username="ada").text
    assert accounts.first_run_link()


@pytest.mark.parametrize(
    ("claims", "name"),
    [
        ({"preferred_username": "Owner"}, "Owner2"),
        ({"email": "ada@example.com", "email_verified": False}, "ada2"),
        ({"email": "ada@example.com"}, "ada2"),
        ({"preferred_username": "<b>Ada / L</b>"}, "b-Ada-L-b"),
        ({"name": "Nameless"}, "user"),
    ],
)
def test_a_name_or_an_unverified_address_claims_no_account(cast, sign_on, client, claims, name):
    accounts.create_person(actor=SYSTEM, username="ada", email="ada@example.com")
    sign_on(client, **claims)
    assert who(client) == name


def test_a_verified_address_finds_an_account_that_was_never_used(sign_on, client):
    _, link = accounts.create_person(actor=SYSTEM, username="lovelace", email="ADA@example.com")
    sign_on(client, **VERIFIED)
    assert who(client) == "lovelace"
    assert Client().get(link).status_code == 404


def test_an_account_in_use_is_connected_only_from_inside(cast, sign_on, client):
    User.objects.filter(username="writer").update(email="ada@example.com")
    assert "Sign in with its password" in sign_on(client, **VERIFIED).text
    assert who(client) == ""
    sign_on(signed_in(cast.writer), form={"process": "connect"}, **VERIFIED)
    sign_on(client, **VERIFIED)
    assert who(client) == "writer"


def test_the_group_claim_fills_and_empties_teams(cast, sign_on):
    team = teams.create_team(actor=SYSTEM, organization=cast.acme, name="web", claim="engineers")
    sign_on(Client(), preferred_username="ada", groups=["engineers", "others"])
    ada = User.objects.get(username="ada")
    assert team.group in ada.groups.all()
    assert roles.role_of(ada, cast.acme) == "member"
    sign_on(Client(), form={"process": "other"}, preferred_username="ada")
    assert team.group not in ada.groups.all()


def test_the_environment_configures_the_real_server(make_portal, monkeypatch):
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
    with run_server_in_thread() as server, httpx.Client(trust_env=False, timeout=60) as browser:
        issuer = f"http://localhost:{server.server_port}"
        given = {"ISSUER": f"{issuer}/", "CLIENT_ID": "a", "CLIENT_SECRET": "b", "NAME": "Example"}
        portal = make_portal(env={f"MEMORYPORTAL_OIDC_{name}": given[name] for name in given})
        portal.manage("adduser", "operator", "--operator")
        browser.base_url = portal.start().url
        browser.put(f"{issuer}/users/1", json={"preferred_username": "ada"})
        assert "Continue with Example" in browser.get("/accounts/login/").text
        form = {"csrfmiddlewaretoken": browser.cookies["csrftoken"], "next": "/accounts/"}
        authorize = browser.post(START, data=form).headers["Location"]
        assert "code_challenge=" in authorize
        page = browser.post(authorize, data={"sub": "1"}, follow_redirects=True)
    assert "How you prove that you are ada" in page.text


def test_group_claims_as_providers_send_them():
    assert Claims({"id_token": {"groups": ["a", 1]}, "userinfo": {}}).groups == ["a", "1"]
    assert Claims({"userinfo": {"groups": "a"}}).groups == ["a"]
    assert Claims({"id_token": {"_claim_names": {"groups": "src1"}}}).groups is None


def test_deactivation_and_the_second_factor_still_hold(cast, sign_on, client):
    sign_on(Client(), preferred_username="ada")
    ada = User.objects.get(username="ada")
    TOTP.activate(ada, generate_totp_secret())
    assert sign_on(client).url == "/accounts/2fa/authenticate/"
    accounts.set_active(actor=SYSTEM, user=ada, active=False)
    assert sign_on(client).url == "/accounts/inactive/"
    assert who(client) == ""


@pytest.mark.parametrize("guarded", ["/site/users/new", "/accounts/2fa/totp/activate/"])
def test_a_recent_sign_in_is_proved_at_the_provider(cast, sign_on, client, answers, guarded):
    answers({"auth_time": timezone.now().timestamp()}, preferred_username="ada")
    sign_on(client)
    User.objects.filter(username="ada").update(is_superuser=True)
    assert client.get(guarded).status_code == 200
    with time_machine.travel(timezone.now() + timedelta(minutes=10)):
        asked = client.get(guarded, follow=True)
        start = asked.text.partition('action="')[2].partition('"')[0]
        assert parse_qs(urlsplit(client.post(start).url).query)["prompt"] == ["login"]
        assert "form-action" not in asked["Content-Security-Policy"]
        assert f'name="next" value="{guarded}"' in asked.text
        answers({"auth_time": timezone.now().timestamp()})
        assert sign_on(client, start=start, form={"next": guarded}).url == guarded
        assert client.get(guarded).status_code == 200


def test_a_callback_that_nobody_started_signs_nobody_in(cast, sign_on, client):
    reply = client.get(f"{START}callback/?code=1&state=2")
    assert "Single sign-on did not work" in reply.text
    assert who(client) == ""


def test_a_provider_that_is_down_is_named(db, settings, client):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        use_provider(settings, f"http://127.0.0.1:{deaf.getsockname()[1]}")
        reply = client.post(START)
    assert reply.status_code == 503
    assert "MEMORYPORTAL_OIDC_ISSUER" in reply.text


@pytest.fixture
def answers(monkeypatch):
    """Changes what the provider says: adds to the ID token, and leaves userinfo only as given."""
    decode = OpenIDConnectOAuth2Adapter._decode_id_token

    def use(id_token, **userinfo):
        adapter, info = OpenIDConnectOAuth2Adapter, {"sub": "1"} | userinfo
        monkeypatch.setattr(adapter, "_decode_id_token", lambda *given: decode(*given) | id_token)
        monkeypatch.setattr(adapter, "_fetch_user_info", lambda *given: info)

    return use


ANN = "ann.lee@corp.example"
ENTRA = {"tid": "tenant", "oid": "object", "preferred_username": ANN}


@pytest.mark.parametrize(
    ("id_token", "userinfo", "name"),
    [
        (ENTRA, {"email": ANN}, "ann.lee"),
        (ENTRA, {}, "ann.lee"),
        (
            ENTRA | {"preferred_username": "al@corp.example", "xms_edov": True},
            {"email": ANN},
            "ann.lee",
        ),
        (ENTRA | {"preferred_username": "bo@corp.example"}, {"email": ANN}, "bo@corp.example"),
        (ENTRA | {"idp": "https://another.example"}, {"email": ANN}, ANN),
        ({"email": ANN}, {"email": ANN, "email_verified": "true"}, "ann.lee"),
        ({"email": "bo@corp.example", "email_verified": True}, {"email": ANN}, "ann.lee2"),
        (ENTRA, {"sub": "someone else"}, ""),
    ],
)
def test_both_sets_of_claims_are_read(cast, sign_on, client, answers, id_token, userinfo, name):
    accounts.create_person(actor=SYSTEM, username="ann.lee", email=ANN)
    answers(id_token, **userinfo)
    sign_on(client)
    assert who(client) == name


def test_an_old_session_at_the_provider_is_no_recent_sign_in(cast, sign_on, client, answers):
    for age, status in ((3600, 302), (10, 200)):
        answers({"auth_time": timezone.now().timestamp() - age}, preferred_username="ada")
        sign_on(client)
        assert who(client) == "ada"
        assert client.get("/accounts/2fa/totp/activate/").status_code == status


@pytest.mark.parametrize("time", [None, "now", 10**13])
def test_a_sign_on_without_a_credible_time_mints_no_admin_token(
    cast, sign_on, client, answers, time
):
    answers({"auth_time": time}, preferred_username="ada")
    sign_on(client)
    page = client.post("/settings/tokens/new", {"surface": "admin", "days": 1}, follow=True)
    assert "add the claim auth_time" in page.text
    assert not User.objects.get(username="ada").tokens.exists()


def test_another_issuers_subject_is_another_person(cast, sign_on, answers):
    for issuer, name in (("a", "ada"), ("b", "bo"), ("a", "ada"), ("b", "bo")):
        answers({"iss": f"https://{issuer}.example"}, preferred_username=name)
        sign_on(client := Client())
        assert who(client) == name
    assert SocialAccount.objects.count() == 2
