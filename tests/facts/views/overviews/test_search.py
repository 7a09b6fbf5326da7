from datetime import timedelta

import pytest
from django.utils import timezone

from facts import access
from facts.models import Memory
from facts.views.overviews import search
from policies.actors import Actor
from tests.cast import set_policy
from tests.facts.views.overviews.helpers import fact
from tests.policies.views.clients import signed_in, words

READABLE = {"plain", "edited", "fading", "pinned", "superseded"}


def found(user, **query):
    response = signed_in(user).get("/search", query)
    return {hit.memory.subject for hit in response.context["hits"]}


def test_it_finds_what_each_role_may_read(stocked):
    assert found(stocked.reader) == READABLE
    assert found(stocked.admin) == READABLE | {"waiting", "keyfile"}
    assert found(stocked.executive) == READABLE | {"waiting", "keyfile", "combination"}
    assert found(stocked.outsider) == {"foreign"}
    assert found(stocked.auditor) == found(stocked.member) == found(stocked.operator) == set()


@pytest.mark.parametrize(
    "query",
    [{"status": "pending"}, {"state": "excluded"}, {"q": "key.pem"}, {"org": "rival"}],
)
def test_no_filter_opens_more(stocked, query):
    assert found(stocked.reader, **query) == set()


def test_a_change_of_exclusions_holds_at_once(stocked):
    fact(stocked.shop, "recipe", state="verified", path="secret/sauce.py")
    for patterns, shown in ((["/secret"], "keyfile"), (["*.pem"], "recipe")):
        set_policy(stocked.admin, stocked.shop, excluded_paths=patterns)
        assert found(stocked.reader) == READABLE | {shown}
        in_repository = access.visible_facts(Actor(stocked.reader), stocked.shop)
        assert found(stocked.reader) == {one.subject for one in in_repository}


def test_preferences_are_never_found(stocked):
    Memory.objects.create(kind="preference", owner=stocked.owner, organization=stocked.acme)
    assert "" not in found(stocked.owner)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"state": "changed"}, {"edited"}),
        ({"state": "checking"}, {"stale"}),
        ({"status": "pending"}, {"waiting"}),
        ({"pinned": "true"}, {"pinned"}),
        ({"expiring": 7}, {"fading"}),
        ({"expiring": 2}, set()),
        ({"surface": "cli"}, {"plain"}),
        ({"agent": "Codex"}, {"plain"}),
        ({"author": "writer"}, {"plain"}),
        ({"used_agent": "claude", "used_surface": "cloud_agent"}, {"plain"}),
        ({"used_agent": "codex"}, set()),
        ({"repo": "acme/vault", "enterprise": "CORP", "org": "acme"}, {"combination"}),
        ({"enterprise": "other"}, set()),
    ],
)
def test_filters(stocked, query, expected):
    fact(stocked.shop, "stale", state="changed", state_key="older")
    assert found(stocked.owner, **query) == expected


def test_dates(stocked):
    today = timezone.now().date()
    assert found(stocked.reader, created_before=today) == set()
    assert found(stocked.reader, created_after=today, created_before="9999-12-31") == READABLE
    since = today - timedelta(days=1)
    assert found(stocked.reader, used_after=since) == READABLE - {"fading", "pinned"}


@pytest.mark.parametrize("phrase", ["税込", 'c++ "x', "100%", "<b>", "(a|"])
def test_text_stays_text(stocked, phrase):
    fact(stocked.shop, "odd", fact='価格は税込です。C++ "x" is 100% <b>(a|b)</b>.')
    response = signed_in(stocked.reader).get("/search", {"q": phrase})
    assert [hit.memory.subject for hit in response.context["hits"]] == ["odd"]
    assert b"<mark>" in response.content
    assert b"<b>" not in response.content


@pytest.mark.parametrize(
    "query", [{"expiring": "soon"}, {"created_after": "31.1."}, {"q": "x" * 501}, {"state": "?"}]
)
def test_a_bad_filter_is_named_and_finds_nothing(stocked, query):
    response = signed_in(stocked.reader).get("/search", query)
    assert set(response.context["form"].errors) == set(query)
    assert "about plain" not in words(response)


def test_pages_follow_each_other(cast):
    subjects = {fact(cast.shop, f"number {number}").subject for number in range(30)}
    for query in ({}, {"q": "number"}):
        first, second = (found(cast.reader, page=page, **query) for page in (1, 2))
        assert (len(first), first | second) == (25, subjects)


def test_the_first_page_is_whole_when_the_latest_do_not_fill_it(cast, monkeypatch):
    monkeypatch.setattr(search, "LATEST", 5)
    subjects = [fact(cast.shop, f"number {number}").subject for number in range(30)]
    assert found(cast.reader) == set(subjects[5:])
