import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from rest_framework.test import APIClient

from policies.models import Token, User
from tests.cast import PASSWORD, api, token_for
from tests.memoryportal.accounts.helpers import NEW_PASSWORD, sign_in, who
from tests.policies.views.clients import signed_in


@pytest.fixture
def operator(cast):
    return signed_in(cast.operator)


def listed(client, query):
    rows = client.get(f"/site/users?{query}").context["table"].page
    return [row.record.username for row in rows]


def test_the_list_is_filtered(cast, operator):
    operator.post("/site/users/new", {"username": "robot", "kind": "bot"})
    operator.post(f"/site/users/{cast.reader.pk}/deactivate", {"confirm": "yes"})
    assert listed(operator, "q=WRIT") == ["writer"]
    assert listed(operator, "kind=bot") == ["robot"]
    assert listed(operator, "kind=operator") == ["operator"]
    assert listed(operator, "active=0") == ["reader"]


def test_the_list_makes_as_many_queries_for_many_accounts(operator, django_assert_num_queries):
    with CaptureQueriesContext(connection) as few:
        operator.get("/site/users")
    count = len(few)
    User.objects.bulk_create(User(username=f"user{number}") for number in range(1000))
    with django_assert_num_queries(count):
        operator.get("/site/users")


def test_a_new_persons_link_is_shown_once(operator, client):
    link = operator.post("/site/users/new", {"username": "ada", "kind": "person"}).context["link"]
    ada = User.objects.get(username="ada")
    assert "/password/" not in operator.get(f"/site/users/{ada.pk}").text
    assert (
        "is taken" in operator.post("/site/users/new", {"username": "ada", "kind": "person"}).text
    )
    client.post(link, NEW_PASSWORD)
    assert who(client) == "ada"
    assert not ada.is_superuser


def test_only_an_operator_manages_accounts(cast):
    owner = signed_in(cast.owner)
    reply = owner.post("/site/users/new", {"username": "eve", "kind": "operator"})
    assert reply.status_code == 403
    assert "Only a site operator" in reply.text
    assert owner.get("/site/users").status_code == 403


def test_a_bots_token_is_issued_and_revoked(operator):
    page = operator.post("/site/users/new", {"username": "robot", "kind": "bot"}).url
    key = operator.post(page, {"name": "CI", "days": 30}).context["key"]
    bot = APIClient(HTTP_AUTHORIZATION=f"Bearer {key}")
    token = Token.objects.get()
    assert token.surface == "code_review"
    assert bot.get("/api/v1/user/policy").status_code == 200
    assert key not in operator.get(page).text
    operator.post(f"{page}/tokens/{token.pk}/revoke", {"confirm": "yes"})
    assert bot.get("/api/v1/user/policy").status_code == 401


def test_an_operator_gets_no_token_of_a_person(cast, operator):
    page = f"/site/users/{cast.writer.pk}"
    operator.post(page, {"name": "mine", "days": 30})
    assert not Token.objects.exists()
    token_for(cast.writer)
    assert operator.get(f"{page}/tokens/{Token.objects.get().pk}/revoke").status_code == 404


def test_deactivating_ends_tokens_and_sign_ins_for_good(cast, operator, client):
    browser, sleeping, agent = signed_in(cast.writer), signed_in(cast.writer), api(cast.writer)
    assert browser.get("/accounts/").status_code == 200
    assert agent.get("/api/v1/user/policy").status_code == 200

    operator.post(f"/site/users/{cast.writer.pk}/deactivate", {"confirm": "yes"})
    assert browser.get("/accounts/").status_code == 302
    assert agent.get("/api/v1/user/policy").status_code == 401
    assert sign_in(client, "writer", PASSWORD).url == "/accounts/inactive/"

    operator.post(f"/site/users/{cast.writer.pk}/reactivate", {"confirm": "yes"})
    assert sleeping.get("/accounts/").status_code == 302
    assert agent.get("/api/v1/user/policy").status_code == 401
    sign_in(client, "writer", PASSWORD)
    assert who(client) == "writer"


def test_what_an_old_sign_in_posted_is_not_carried_out_by_a_fresh_one(cast, operator):
    form = {"username": "eve", "kind": "operator"}
    signed_in(cast.operator, recently=False).post("/site/users/new", form)
    assert 'value="eve"' in operator.get("/site/users/new").text
    assert not User.objects.filter(username="eve").exists()
