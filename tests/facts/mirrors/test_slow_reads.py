"""A read that has waited answers by what holds after the wait."""

import pytest
from django.db.models import F

from facts.actions import curate, erase, review
from facts.mirrors import syncing
from facts.mirrors.failures import FetchError
from facts.models import Exposure, Mirror
from memoryportal.mcp.http import ServerToolbox
from memoryportal.protocol.tools import REVIEW
from policies.actions import members
from policies.actors import SYSTEM, Actor
from policies.errors import Forbidden
from policies.models import Repository, Token, User
from tests.cast import agent, api, set_policy
from tests.memoryportal.code_search import indexing
from tests.memoryportal.history.conftest import History
from tests.memoryportal.spaces import helpers as spaces
from tests.policies.views.clients import signed_in
from tests.shop import FACTS, MONEY_FACT, succeeded

REPO, CHANGE = "/api/v1/repos/acme/shop", {"base": "before", "head": "main"}
READS = {
    "recall": lambda client, id: client.post("/api/v1/recall", {"repo": "acme/shop"}),
    "review": lambda client, id: client.post(f"{REPO}/review", CHANGE),
    "list": lambda client, id: client.get(FACTS),
    "fact": lambda client, id: client.get(f"{FACTS}/{id}"),
}


def opt_out_and_erase(cast, id):
    writer = User.objects.get(username="writer")
    set_policy(writer, memory="disabled")
    erase.erase_own_data(actor=Actor(writer))


def lose_seat(cast, id):
    members.remove_member(actor=SYSTEM, level=cast.acme, user=cast.writer)


def revoke(cast, id):
    Token.objects.update(revoked_at=F("created_at"))


def exclude(cast, id):
    set_policy(cast.admin, Repository.objects.get(), excluded_paths=["/billing"])


def delete(cast, id):
    curate.delete_facts(actor=Actor(cast.admin), repository=cast.shop, ids=[id])


@pytest.fixture
def id(shop):
    id = shop.remember()
    shop.git.git("branch", "before")
    shop.edit("billing/money.py", "round(amount * 100)", "int(amount * 100)")
    return id


@pytest.fixture
def meanwhile(shop, monkeypatch):
    """Makes the next read fetch, and has `change` happen then. Returns a list of the waits."""

    def arrange(change, module=syncing, step="_fetch"):
        waits, slow = [], getattr(module, step)
        monkeypatch.setattr(module, step, lambda *args: waits.append(change()) or slow(*args))
        (syncing.local_copy(Mirror.objects.get()).path / syncing.GENERATION_FILE).unlink()
        return waits

    return arrange


@pytest.mark.parametrize("change", [None, opt_out_and_erase, lose_seat, revoke, exclude, delete])
@pytest.mark.parametrize("way", READS)
def test_what_was_forbidden_during_the_fetch_is_not_answered(shop, id, meanwhile, change, way):
    client = shop.client()
    waits = meanwhile(lambda: change and change(shop.cast, id))
    response = READS[way](client, id)
    assert (len(waits), response.status_code < 500) == (1, True)
    assert (MONEY_FACT["fact"] in response.text) == Exposure.objects.exists() == (not change)


@pytest.mark.parametrize("change", [opt_out_and_erase, exclude, delete])
def test_a_review_also_decides_after_it_has_compared(shop, id, meanwhile, change):
    meanwhile(lambda: change(shop.cast, id), review, "review_candidates")
    response = READS["review"](shop.client(), id)
    assert (MONEY_FACT["fact"] in response.text, response.status_code < 500) == (False, True)


def test_a_tool_call_decides_again(shop, id, meanwhile, monkeypatch):
    monkeypatch.setattr("memoryportal.mcp.http.close_old_connections", lambda: None)
    toolbox, asked = ServerToolbox(agent(shop.cast.writer)), CHANGE | {"repo": "acme/shop"}
    assert toolbox.call(REVIEW, asked)["findings"] and Exposure.objects.exists()
    meanwhile(lambda: opt_out_and_erase(shop.cast, id))
    with pytest.raises(Forbidden, match="opted out"):
        toolbox.call(REVIEW, asked)
    assert not Exposure.objects.exists()


@pytest.mark.parametrize(
    ("change", "status"),
    [
        (lambda cast, id: None, 200),
        (lose_seat, 404),
        (lambda *_: User.objects.update(is_active=False), 302),
    ],
)
def test_a_page_decides_again(shop, id, meanwhile, change, status):
    browser = signed_in(shop.cast.writer)
    meanwhile(lambda: change(shop.cast, id))
    assert browser.get(f"/repos/acme/shop/facts/{id}").status_code == status


def test_a_fetch_that_failed_is_not_waited_for_twice_and_is_queued(shop, id, meanwhile):
    failures = []

    def fail():
        failures.append(1)
        raise FetchError("The host is down.")

    meanwhile(fail)
    reply = succeeded(READS["recall"](shop.client(), id))
    assert "The host is down." in reply["notices"][0]["detail"]
    assert (len(failures), Mirror.objects.get().requested_at is not None) == (1, True)


def search_code(shop):
    indexing.build(shop)
    return lambda: shop.client().get(f"{REPO}/search", {"q": "cents"})


def ask_space(shop):
    space = spaces.build(api(shop.cast.writer))
    space.add(repo="acme/shop", path="billing/money.py")
    return lambda: space.try_ask(shop.client(), query="cents")


def resume(shop):
    history = History(shop.client())
    history.save(goals="Keep whole cents.", files=["billing/money.py"])
    return history.try_resume


@pytest.mark.parametrize("prepare", [search_code, ask_space, resume])
def test_code_spaces_and_sessions_decide_again(shop, meanwhile, prepare):
    read = prepare(shop)
    assert "whole cents" in read().text
    waits = meanwhile(lambda: opt_out_and_erase(shop.cast, None))
    response = read()
    assert (len(waits), response.status_code in (403, 404)) == (1, True)
