"""A second click or a reload does nothing twice."""

import copy
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
from django.apps import apps
from django.db import connection
from django.test import Client
from django.urls import resolve

from audit.models import Event
from policies.actions import members, tokens
from policies.actors import Actor
from policies.models import Token, User
from policies.views import submit_once
from tests.cast import PASSWORD, join
from tests.policies.views.clients import signed_in, words
from tests.routes.browsing import Html, every_page, form_on, undone
from tests.routes.inputs import IMPORTED_LINE
from tests.routes.world import world  # noqa: F401

NEW_TOKEN = "/settings/tokens/new"
SIGN_UP = {"username": "newcomer", "password1": PASSWORD, "password2": PASSWORD}


def typed_into(form, body):
    """Something valid for each control that needs a value, and a tick on each row."""
    typed = {}
    for control in form.controls:
        name, kind = control["name"], control["type"]
        if kind == "checkbox" and name == "pk":
            typed[name] = control["value"]
        elif kind == "file":
            typed[name] = ("lines.jsonl", IMPORTED_LINE)
        elif kind != "hidden" and "required" in control and not control.get("value", "").strip():
            typed[name] = body.get(name) or control.get("options", ["fresh"])[-1]
    return typed


def row_counts():
    tables = [model._meta.db_table for model in apps.get_models() if not model._meta.proxy]
    with connection.cursor() as cursor:
        counts = (f"(SELECT count(*) FROM {connection.ops.quote_name(one)})" for one in tables)
        cursor.execute(f"SELECT {', '.join(counts)}")
        return dict(zip(tables, cursor.fetchone(), strict=True))


@pytest.mark.slow
def test_no_form_of_any_page_acts_twice(world):  # noqa: F811
    acted, wrong, tried = set(), [], set()
    for route, path, client in every_page(world):
        page, body = client.get(path), world.bodies.get(route)
        for form in Html(page).forms if page.status_code == 200 and not page.streaming else ():
            assert "form_id" in form.values(), route
            typed = typed_into(form, body if isinstance(body, dict) else {})
            for button in form.buttons:
                name = (button.get("formaction", form.url), button["label"].strip())
                if name in tried:
                    continue
                tried.add(name)
                assert resolve(urlsplit(name[0]).path)
                cookies = copy.deepcopy(client.cookies)
                with undone():
                    before = row_counts()
                    first, once = form.send(button, **typed), row_counts()
                    second = form.send(button, **typed)
                    answers = {(one.status_code, one.get("Location")) for one in (first, second)}
                    if row_counts() != once or len(answers) > 1:
                        wrong.append((route, name, answers))
                    if once != before:
                        acted.add(route)
                client.cookies = cookies
    assert wrong == []
    reported = {"R/facts/delete", "R/facts/import", "S/add/<kind>", "settings/tokens/new"}
    assert acted >= reported | {"O/members/invitations", "R/mirror", "setup/organization"}
    assert acted >= {"R/facts/export", "O/audit-log/export", "settings/data/export"}
    assert len(acted) > 40


@pytest.mark.parametrize("first_answer_arrived", [True, False])
def test_a_double_click_on_an_invitation_ends_signed_in(cast, first_answer_arrived):
    link = members.invite(actor=Actor(cast.owner), tenant=cast.acme, role="member").url
    client = Client(enforce_csrf_checks=True)
    form = form_on(client, "/invitations/" + link.rpartition("/")[2], "Create an account")
    cookies = copy.deepcopy(client.cookies)
    form.send(**SIGN_UP)
    if not first_answer_arrived:
        client.cookies = cookies
    page = form.send(follow=True, **SIGN_UP)
    assert (page.wsgi_request.path, page.wsgi_request.user.username) == ("/orgs/acme", "newcomer")
    assert User.objects.filter(username="newcomer").count() == 1


def test_a_reload_shows_the_same_token_which_is_stored_nowhere(cast):
    form = form_on(signed_in(cast.writer), NEW_TOKEN, "Create")
    key = form.send().context["key"]
    assert key in words(form.send())
    assert Token.objects.count() == 1
    with connection.cursor() as cursor:
        cursor.execute("SELECT cache_key FROM cache_submissions")
        (name,) = cursor.fetchone()
    stored = submit_once.caches["submissions"].get(name.rpartition(":")[2])
    assert re.fullmatch(rb"gAAAA[\w=-]+", stored)
    assert key.encode() not in stored


def test_a_late_reload_makes_no_token_and_shows_none(cast, monkeypatch):
    form = form_on(signed_in(cast.writer), NEW_TOKEN, "Create")
    key = form.send().context["key"]
    monkeypatch.setattr(submit_once, "REPLAY_SECONDS", -1)
    said = words(form.send())
    assert ("nothing was done again" in said, key in said) == (True, False)
    assert Token.objects.count() == 1


def test_nobody_gets_the_token_again_after_signing_out(cast):
    client = signed_in(cast.writer)
    form = form_on(client, NEW_TOKEN, "Create")
    form.send()
    client.post("/accounts/logout/")
    assert form.send()["Location"].startswith("/accounts/login/")


def test_other_content_or_a_new_page_is_a_new_request(cast):
    client = signed_in(cast.writer)
    form = form_on(client, NEW_TOKEN, "Create")
    form.send(name="one")
    form.send(name="two")
    form_on(client, NEW_TOKEN, "Create").send(name="two")
    assert Token.objects.count() == 3


def test_a_script_with_only_the_csrf_token_acts_each_time(cast):
    client = Client(enforce_csrf_checks=True)
    client.force_login(cast.writer)
    token = form_on(client, NEW_TOKEN, "Create").values()["csrfmiddlewaretoken"]
    for _ in range(2):
        fields = {"do": "create", "surface": "cli", "days": 30, "csrfmiddlewaretoken": token}
        assert client.post(NEW_TOKEN, fields).status_code == 200
    assert Token.objects.count() == 2


def test_a_form_that_only_led_to_signing_in_again_runs_when_it_is_sent_again(cast):
    client = signed_in(cast.writer, recently=False)
    form = form_on(client, NEW_TOKEN, "Create")
    detour = form.send(surface="admin")["Location"]
    client.post(detour, {"password": PASSWORD})
    assert form.send(surface="admin").context["key"]


@pytest.mark.django_db(transaction=True)
def test_a_request_that_overlaps_the_first_waits_for_its_answer(cast, monkeypatch):
    is_waiting, create, sleep = threading.Event(), tokens.create_token, time.sleep

    def create_once_the_other_waits(**values):
        assert is_waiting.wait(20)
        return create(**values)

    monkeypatch.setattr(tokens, "create_token", create_once_the_other_waits)
    monkeypatch.setattr(time, "sleep", lambda seconds: (is_waiting.set(), sleep(seconds)))
    form = form_on(signed_in(cast.writer), NEW_TOKEN, "Create")

    def click(_):
        try:
            return form.send().content
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(click, range(2))
    assert first == second
    assert Token.objects.get().prefix.encode() in first
    assert Event.objects.filter(action="token.create").count() == 1


def test_a_repeated_download_is_recorded_again_only_if_it_holds_something_else(shop):
    shop.remember()
    form = form_on(signed_in(shop.cast.admin), "/repos/acme/shop/facts/export", "Download")
    exports = Event.objects.filter(action="fact.export").order_by("pk")
    first, second = (form.send().getvalue() for _ in range(2))
    assert (first, exports.count()) == (second, 1)
    shop.remember(fact="Run make.", citations="Makefile:2")
    assert b"Run make." in form.send().getvalue()
    assert [event.data["count"] for event in exports] == [1, 2]
    join(shop.cast.shop, shop.cast.admin, "read")
    assert form.send().status_code == 403


def test_only_a_few_repeats_wait_long_for_a_slow_form(cast, monkeypatch):
    form = form_on(signed_in(cast.writer), NEW_TOKEN, "Create")
    naps, places = [], threading.BoundedSemaphore(1)
    monkeypatch.setattr(submit_once.Submission, "claim", lambda self: len(naps) == 3)
    monkeypatch.setattr(submit_once, "BRIEF_WAIT_SECONDS", -1)
    monkeypatch.setattr(submit_once, "_long_waits", places)
    monkeypatch.setattr(time, "sleep", naps.append)
    with places:
        assert (form.send().status_code, naps) == (409, [])
    assert form.send().status_code == 200
    assert places.acquire(blocking=False)
