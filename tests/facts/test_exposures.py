from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from facts import usage
from facts.actions import erase
from facts.actions.expiry import expire_everything
from facts.exchange.own_data import export_lines
from facts.models import Exposure, Memory
from policies.actors import Actor
from policies.models import User
from tests.cast import agent, set_policy
from tests.policies.views.clients import signed_in
from tests.shop import FACTS, succeeded

REVIEW, DOWN = "/api/v1/repos/acme/shop/review", {"direction": "downvote"}


def exposed():
    return list(Exposure.objects.values_list("user__username", "fact_id"))


def recipients(shop, id):
    page = signed_in(shop.cast.admin).get(f"/repos/acme/shop/facts/{id}/recipients")
    return [(row.user.username, row.day) for row in page.context["table"].data]


def test_an_admin_sees_whom_a_fact_reached_even_once_it_is_deleted(shop):
    id, now = shop.remember(), timezone.now()
    shop.prefer()
    assert recipients(shop, id) == []
    for days, name in ((0, "writer"), (0, "writer"), (0, "reader"), (1, "writer")):
        with time_machine.travel(now + timedelta(days=days)):
            shop.recall(by=name)
    link = f"/facts/{id}/recipients"
    for user, shown in ((shop.cast.admin, True), (shop.cast.writer, False)):
        assert (link in signed_in(user).get(f"/repos/acme/shop/facts/{id}").text) == shown
    assert shop.admin.delete(f"{FACTS}/{id}").status_code == 204
    today, tomorrow = now.date(), now.date() + timedelta(days=1)
    assert recipients(shop, id) == [("writer", tomorrow), ("reader", today), ("writer", today)]
    assert Exposure.objects.count() == 3

    with time_machine.travel(now + timedelta(days=90)):
        assert recipients(shop, id) == [("writer", tomorrow)]
        expire_everything()
    assert Exposure.objects.count() == 1


def test_a_user_is_told_and_can_export_and_erase_it(shop):
    id, reader = shop.remember(), shop.cast.reader
    for name in ("reader", "writer"):
        shop.recall(by=name)
    for path in ("/settings/data", "/settings/memory"):
        assert "which facts your agents were given" in signed_in(reader).get(path).text
    (line,) = (line for line in export_lines(reader) if line["type"] == "exposure")
    assert (line["repo"], line["fact_id"]) == ("acme/shop", id)
    assert erase.erase_own_data(actor=Actor(reader)).counts["exposures"] == 1
    assert [name for name, _ in recipients(shop, id)] == ["writer"]


ASKED = {
    "list": lambda client, id: client.get(FACTS),
    "fact": lambda client, id: client.get(f"{FACTS}/{id}"),
    "recheck": lambda client, id: client.post("/api/v1/recall", {"repo": "acme/shop"}),
    "review": lambda client, id: client.post(REVIEW, {"base": "before", "head": "main"}),
    "vote": lambda client, id: client.post(f"/api/v1/memories/{id}/votes", DOWN),
    "report": lambda client, id: client.post(
        "/api/v1/recall/uses", {"repo": "acme/shop", "ids": [], "shown": [id]}
    ),
}


@pytest.mark.parametrize("way", ASKED)
def test_showing_a_fact_to_an_agent_is_recorded_and_restarts_no_clock(shop, way):
    id = shop.remember(by="admin")
    last_used = Memory.objects.get().last_used_at
    shop.git.git("branch", "before")
    shop.edit("billing/money.py", "round(amount * 100)", "int(amount * 100)")
    succeeded(ASKED[way](shop.client(), id))
    assert exposed() == [("writer", id)]
    assert Memory.objects.get().last_used_at == last_used


def test_a_store_exposes_the_similar_facts_and_not_its_own(shop, with_model):
    id = shop.remember(by="admin")
    reply = shop.store(fact="Amounts are whole cents, and never any floats at all.")
    assert [one["id"] for one in reply["similar"]] == [id]
    assert exposed() == [("writer", id)]


def test_candidates_and_what_a_person_reads_are_no_exposure(shop):
    shop.remember()
    offer = succeeded(shop.client().post("/api/v1/recall/candidates", {"repo": "acme/shop"}))
    assert offer["candidates"] and succeeded(shop.admin.get(FACTS))["results"]
    assert exposed() == []


@pytest.mark.parametrize("opt_out", [{"memory": "disabled"}, {"kinds": []}])
def test_a_call_that_outlives_an_opt_out_records_nothing(shop, opt_out):
    id, actor = shop.remember(), agent(User.objects.get(username="reader"))
    set_policy(shop.cast.reader, **opt_out)
    usage.record_use(actor, shop.cast.shop, [id])
    assert exposed() == []
