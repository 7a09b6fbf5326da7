from datetime import timedelta

import pytest
import time_machine
from django.test import Client
from django.utils import timezone

from audit.models import Event
from policies import roles
from policies.actions import accounts, members
from policies.actors import SYSTEM, Actor
from policies.models import Organization, Repository, User
from tests.cast import PASSWORD, api
from tests.memoryportal.accounts.helpers import NEW_PASSWORD, sign_in, who
from tests.policies.views.clients import signed_in


def test_signing_in_and_out(cast, client):
    assert "not correct" in sign_in(client, "writer", "wrong").text
    assert sign_in(client, "Writer", PASSWORD).url == "/"
    assert who(client) == "writer"
    client.post("/accounts/logout/")
    assert who(client) == ""


def test_guessing_is_cut_short(cast, client):
    for attempt in range(5):
        sign_in(client, "writer", f"guess {attempt}")
    assert "Too many failed" in sign_in(client, "writer", PASSWORD).text
    replies = [sign_in(client, "nobody", "guess") for _ in range(30)]
    assert replies[-1].status_code == 429
    assert "Wait a minute" in replies[-1].text


def test_nobody_signs_up_and_no_page_needs_mail(db, client):
    reply = client.post("/accounts/signup/", {"username": "ada", **NEW_PASSWORD})
    assert "Sign-up is closed" in reply.text
    assert not User.objects.exists()
    assert client.get("/accounts/password/reset/").status_code == 404
    assert "/accounts/password" not in client.get("/accounts/login/").text


def test_the_first_run_link_works_once(db, client):
    link = accounts.first_run_link()
    assert client.get(link[:-1]).status_code == 404
    assert client.post(link, {"username": "ada", **NEW_PASSWORD}).url == "/setup"
    assert Client().post(link, {"username": "eve", **NEW_PASSWORD}).status_code == 404
    assert list(User.objects.values_list("username", "is_superuser")) == [("ada", True)]
    assert accounts.first_run_link() is None


def test_the_set_up_goes_on_where_it_stopped(db, client):
    client.post(accounts.first_run_link(), {"username": "ada", **NEW_PASSWORD})
    assert client.get("/setup/token").url == "/setup"
    steps = [
        ("organization", {"slug": "two words"}, {"slug": "acme"}),
        ("policy", {"retention_days": "999"}, {"memory": "enabled", "retention_days": "30"}),
        ("repository", {"name": "shop", "clone_url": "ftp://nowhere"}, {"name": "shop"}),
    ]
    for step, wrong, right in steps:
        refused = client.post(f"/setup/{step}", wrong)
        assert refused.context["form"].errors
        assert all(f'value="{value}"' in refused.text for value in wrong.values())
        assert client.get("/setup").url == f"/setup/{step}"
        client.post(f"/setup/{step}", right)
    assert client.get("/setup").url == "/setup/token"
    assert Organization.objects.get().retention_days == 30
    assert str(Repository.objects.get()) == "acme/shop"
    done = client.post("/setup/token", {"name": "laptop"}).text
    assert " --token" in done
    assert "git config memoryportal.repo acme/shop" in done


@pytest.fixture
def link(db):
    return accounts.create_person(actor=SYSTEM, username="ada")[1]


def test_a_password_link_works_once(link, client):
    assert "too common" in client.post(link, dict.fromkeys(NEW_PASSWORD, "password")).text
    assert "differ" in client.post(link, NEW_PASSWORD | {"password2": "other"}).text
    client.post(link, NEW_PASSWORD)
    assert who(client) == "ada"
    assert "was used or has expired" in Client().post(link, NEW_PASSWORD).text
    assert Event.objects.filter(action="user.set_password").count() == 1


def test_a_password_link_expires(link, client):
    for days, status in ((6, 200), (8, 404)):
        with time_machine.travel(timezone.now() + timedelta(days=days)):
            assert client.get(link).status_code == status


def test_deactivating_ends_a_password_link_for_good(link, client):
    for active in (False, True):
        accounts.set_active(actor=SYSTEM, user=User.objects.get(), active=active)
        assert client.get(link).status_code == 404


def test_a_new_password_ends_other_sign_ins_but_no_token(cast, client):
    elsewhere, agent = signed_in(cast.writer), api(cast.writer)
    client.post(accounts.reset_sign_in(actor=SYSTEM, user=cast.writer), NEW_PASSWORD)
    assert (who(client), who(elsewhere)) == ("writer", "")
    assert agent.get("/api/v1/user/policy").status_code == 200


def invitation(cast, user=None):
    return members.invite(actor=Actor(cast.owner), tenant=cast.acme, role="member", user=user).url


def test_an_open_invitation_admits_one_newcomer(cast, client):
    link = invitation(cast)
    assert "is taken" in client.post(link, {"username": "OWNER", **NEW_PASSWORD}).text
    assert client.post(link, {"username": "ada", **NEW_PASSWORD}).url == "/orgs/acme"
    assert who(client) == "ada"
    assert roles.role_of(User.objects.get(username="ada"), cast.acme) == "member"
    assert Client().post(link, {"username": "eve", **NEW_PASSWORD}).status_code == 404
    assert not User.objects.filter(username="eve").exists()


def test_a_named_invitation_is_for_that_account_alone(cast, client):
    link = invitation(cast, cast.outsider)
    assert client.post(link, {"username": "eve", **NEW_PASSWORD}).url.startswith("/accounts/login")
    assert signed_in(cast.operator).post(link).status_code == 404
    invitee = signed_in(cast.outsider)
    assert "Join as outsider" in invitee.get(link).text
    assert roles.role_of(cast.outsider, cast.acme) is None
    invitee.post(link)
    assert roles.role_of(cast.outsider, cast.acme) == "member"


def test_a_member_does_not_use_up_an_open_invitation(cast, client):
    link = invitation(cast)
    assert "already" in signed_in(cast.writer).post(link).text
    assert client.get(link).status_code == 200
