import pytest
from allauth.mfa.models import Authenticator
from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret
from django.test import Client

from audit.models import Event
from policies.actions import accounts
from policies.actors import SYSTEM
from tests.cast import PASSWORD, api
from tests.memoryportal.accounts.helpers import NEW_PASSWORD, code_for, sign_in, who
from tests.policies.views.clients import signed_in

ACTIVATE = "/accounts/2fa/totp/activate/"


def enrol(client):
    secret = client.get(ACTIVATE).context["form"].secret
    client.post(ACTIVATE, {"code": code_for(secret)})
    return secret


@pytest.mark.django_db(transaction=True)
def test_an_app_guards_the_sign_in_and_its_secret_is_encrypted(cast, client):
    secret = enrol(signed_in(cast.writer))
    assert secret not in str(Authenticator.objects.get(type="totp").data)
    assert Event.objects.filter(action="user.add_second_factor", user="writer").exists()

    challenge = sign_in(client, "writer", PASSWORD).url
    client.post(challenge, {"code": code_for(secret, 100)})
    assert who(client) == ""
    client.post(challenge, {"code": code_for(secret, 1)})
    assert who(client) == "writer"


def test_a_password_link_does_not_get_around_it(cast, client):
    TOTP.activate(cast.writer, generate_totp_secret())
    reply = client.post(accounts.reset_sign_in(actor=SYSTEM, user=cast.writer), NEW_PASSWORD)
    assert reply.url == "/accounts/2fa/authenticate/"
    assert who(client) == ""


def test_where_it_is_required_no_page_opens_without_it(cast, settings):
    settings.REQUIRE_TOTP = True
    client = signed_in(cast.operator)
    assert client.get("/site/users").url == ACTIVATE
    assert client.post("/site/users/new", {"username": "eve", "kind": "bot"}).url == ACTIVATE
    assert api(cast.operator).get("/api/v1/user/policy").status_code == 200
    enrol(client)
    assert client.get("/site/users").status_code == 200
    client.post("/accounts/2fa/totp/deactivate/")
    assert client.get("/site/users").url == ACTIVATE


def test_changing_it_needs_a_recent_sign_in(cast, settings):
    settings.REQUIRE_TOTP = True
    client = signed_in(cast.writer, recently=False)
    asked = client.get(ACTIVATE).url
    assert asked.startswith("/accounts/reauthenticate/")
    assert client.post(asked, {"password": PASSWORD}).url == ACTIVATE
    assert client.get(ACTIVATE).status_code == 200


def test_a_lost_secret_key_is_named(cast, settings):
    TOTP.activate(cast.writer, generate_totp_secret())
    settings.SECRET_KEY = "another"
    client = Client(raise_request_exception=False)
    reply = client.post(sign_in(client, "writer", PASSWORD).url, {"code": "123456"})
    assert "Restore that key" in reply.text
