from datetime import timedelta

import pytest
import time_machine
from django.test import Client
from django.utils import timezone
from rest_framework.test import APIClient

from audit.models import Event
from policies.actions import devices
from policies.errors import Forbidden
from policies.models import DeviceCode, Token, User
from tests.cast import agent
from tests.policies.views.clients import signed_in, words
from tests.shop import refusal, succeeded

PAGE = "/login/device"


def ask(address="127.0.0.1", **body):
    body = {"name": "laptop", **body}
    return APIClient().post("/api/v1/device/codes", body, format="json", REMOTE_ADDR=address)


def poll(codes):
    body = {"device_code": codes["device_code"]}
    return APIClient().post("/api/v1/device/token", body, format="json")


def answer(user, codes, do="approve"):
    return signed_in(user).post(PAGE, {"code": codes["user_code"], "do": do})


@pytest.fixture
def codes(cast):
    return succeeded(ask())


def test_an_approved_code_gives_a_working_token_once(cast, codes):
    assert refusal(poll(codes)) == (400, "authorization_pending")
    shown = words(signed_in(cast.writer).get(codes["verification_url_complete"]))
    assert "laptop" in shown
    assert "only a code that your own terminal shows" in shown
    assert refusal(poll(codes)) == (400, "authorization_pending")

    answer(cast.writer, codes)
    assert not Token.objects.exists()
    got = succeeded(poll(codes))

    assert got.keys() == {"token", "user", "surface", "expires_at"}
    me = succeeded(APIClient().get("/api/v1/user", HTTP_AUTHORIZATION=f"Bearer {got['token']}"))
    assert (me["username"], me["token"]["name"], got["surface"]) == ("writer", "laptop", "cli")
    assert Event.objects.get(action="token.create").actor == "writer"
    assert refusal(poll(codes)) == (400, "expired_token")


def test_the_first_answer_stands(cast, codes):
    answer(cast.writer, codes, "deny")
    assert "No terminal is waiting" in words(answer(cast.outsider, codes))
    assert refusal(poll(codes)) == (400, "access_denied")


def test_a_deactivated_users_approval_gives_nothing(cast, codes):
    answer(cast.writer, codes)
    User.objects.filter(pk=cast.writer.pk).update(is_active=False)
    assert refusal(poll(codes)) == (400, "access_denied")


def test_answering_takes_a_person_and_a_genuine_form(cast, codes):
    body = {"code": codes["user_code"], "do": "approve"}
    assert Client().post(PAGE, body).url.startswith("/accounts/login/")
    forged = Client(enforce_csrf_checks=True)
    forged.force_login(cast.writer)
    assert forged.post(PAGE, body).status_code == 403
    with pytest.raises(Forbidden):
        devices.answer(actor=agent(cast.writer), user_code=codes["user_code"], approve=True)
    assert refusal(poll(codes)) == (400, "authorization_pending")


def test_a_code_is_found_however_it_is_typed(cast, codes):
    client, code = signed_in(cast.writer), codes["user_code"]
    for typed in (code.lower(), code.replace("-", ""), f" {code.replace('-', ' ')} "):
        assert "Approve this terminal?" in words(client.get(PAGE, {"code": typed}))
    assert "No terminal is waiting" in words(client.get(PAGE, {"code": "AAAA-AAAA"}))


def test_codes_expire_and_are_cleared_away(cast, codes):
    approved = succeeded(ask())
    answer(cast.writer, approved)
    with time_machine.travel(timezone.now() + timedelta(seconds=codes["expires_in"] + 1)):
        assert "No terminal is waiting" in words(answer(cast.writer, codes))
        assert refusal(poll(approved)) == (400, "expired_token")
        ask(name="next")
    assert [code.name for code in DeviceCode.objects.all()] == ["next"]


def test_neither_code_is_stored(codes):
    row = str(DeviceCode.objects.values().get())
    for code in (codes["device_code"], codes["user_code"], codes["user_code"].replace("-", "")):
        assert code not in row


def test_the_open_route_is_bounded(db, monkeypatch):
    monkeypatch.setattr(devices, "MAX_OPEN_AN_ADDRESS", 2)
    monkeypatch.setattr(devices, "MAX_OPEN", 3)
    assert [ask().status_code for _ in range(3)] == [200, 200, 429]
    assert ask("192.0.2.1").status_code == 200
    assert refusal(ask("192.0.2.2")) == (429, "too_many_codes")
    assert DeviceCode.objects.count() == 3


@pytest.mark.parametrize(
    "body", [{"surface": "admin"}, {"name": ""}, {"name": "x" * 101}, {"name": 7}, {"name": "a\0"}]
)
def test_bad_requests_name_the_field(db, body):
    reply = ask(**body)
    assert (reply.status_code, reply.json()["field"]) == (400, next(iter(body)))


def test_both_routes_are_documented_as_open(client):
    paths = client.get("/api/schema").json()["paths"]
    for route in ("codes", "token"):
        assert not any(paths[f"/api/v1/device/{route}"]["post"].get("security", ()))
