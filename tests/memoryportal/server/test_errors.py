import pytest
from django.test import Client

from tests.policies.views.clients import signed_in

pytestmark = pytest.mark.django_db


def test_pages_are_not_kept_framed_or_scripted(client):
    for path in ("/accounts/login/", "/nowhere"):
        headers = client.get(path).headers
        assert "no-store" in headers["Cache-Control"]
        policy = headers["Content-Security-Policy"]
        for rule in ("default-src 'self';", "frame-ancestors 'none'", "form-action 'self'"):
            assert rule in policy
        assert "unsafe" not in policy


def test_an_unknown_host_is_told_the_setting(client):
    reply = client.get("/accounts/login/", HTTP_HOST="other.example")
    assert reply.status_code == 400
    assert "MEMORYPORTAL_PUBLIC_URL" in reply.text
    assert client.get("/api/v1/user", HTTP_HOST="other.example").json()["code"] == "unknown_host"
    assert client.get("/healthz", HTTP_HOST="other.example").status_code == 200


def test_a_missing_route_is_json_under_the_api(client):
    assert client.get("/api/v1/nowhere").json()["code"] == "not_found"
    assert "Nothing is at this address" in client.get("/nowhere").text


def test_a_refusals_own_words_are_shown(cast):
    reply = signed_in(cast.operator).get("/site/users/999999")
    assert (reply.status_code, "no such account" in reply.text) == (404, True)


@pytest.mark.parametrize("path", ["/invitations/a%00", "/site/users?q=%00"])
def test_a_nul_never_reaches_the_database(client, path):
    assert client.get(path).status_code == 400


def test_a_form_without_its_token_is_refused():
    reply = Client(enforce_csrf_checks=True).post("/accounts/login/")
    assert reply.status_code == 403
    assert "reload the page" in reply.text


def test_a_failure_gives_its_request_id_and_nothing_else(monkeypatch):
    monkeypatch.setattr("policies.actions.members.open_invitations", lambda: 1 / 0)
    reply = Client(raise_request_exception=False).get("/invitations/key")
    assert reply.status_code == 500
    assert reply["X-Request-Id"] in reply.text
    assert "division" not in reply.text


def test_an_api_call_reads_no_session(cast, django_assert_num_queries, settings):
    settings.REQUIRE_TOTP = True
    browser = signed_in(cast.owner)
    with django_assert_num_queries(0):
        assert browser.get("/api/v1/user/policy").status_code == 401
