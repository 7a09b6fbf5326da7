from datetime import timedelta

import pytest
import time_machine
from django.core.management import call_command
from django.utils import timezone

from audit.models import Event
from facts.actions.expiry import expire_everything
from facts.models import DailyCount, EvidenceSet, Memory, Mirror, Use
from tests.cast import api, person, set_policy
from tests.shop import FACTS, PREFERENCES, VERSION_FACT, succeeded


@pytest.fixture
def wait():
    with time_machine.travel(timezone.now()) as clock:
        yield lambda **span: clock.shift(timedelta(**span))


def listed(shop):
    return [one["id"] for one in succeeded(shop.admin.get(FACTS))["results"]]


def test_viewing_a_fact_daily_does_not_keep_it(shop, wait, client, capsys):
    id = shop.remember()
    seen = []
    for _ in range(29):
        wait(days=1, seconds=1)
        call_command("expire")
        client.force_login(shop.cast.admin)
        seen.append(client.get(f"/repos/acme/shop/facts/{id}").status_code)
        shop.admin.get(FACTS)
        shop.recall(by="admin", surface="admin")
    assert seen == [200] * 27 + [404] * 2

    assert "1 facts" in capsys.readouterr().out
    assert not Memory.objects.exists()
    event = Event.objects.get(action="memory.expire")
    assert (event.repo, event.actor, event.data["ids"]) == ("acme/shop", "", [id])
    assert DailyCount.objects.get(metric="expired").count == 1


def test_nothing_overdue_is_served_or_listed_with_the_worker_down(shop, wait):
    shop.remember()
    shop.prefer()
    wait(days=28)
    recalled = shop.recall()
    assert (recalled["facts"], recalled["preferences"], listed(shop)) == ([], [], [])
    assert succeeded(shop.client().get(PREFERENCES))["results"] == []
    assert shop.store()["outcome"] == "created"


def test_only_what_is_delivered_verified_or_confirmed_lives_on(shop, wait):
    delivered, failed = shop.remember(**VERSION_FACT), shop.remember()
    confirmed = shop.remember(subject="lint", fact="Lint with ruff.", citations="Makefile:5")
    shop.remember(subject="tests", fact="Run pytest.", citations="Makefile:2")
    preference = shop.prefer()["memory"]["id"]
    shop.edit("billing/money.py", "100", "1000")
    wait(days=20)
    assert shop.recalled("recheck", query="API version, cents") == [failed]
    shop.vote(confirmed, "upvote")
    wait(days=20)
    assert expire_everything()["facts"] == 2
    assert set(Memory.objects.values_list("id", flat=True)) == {delivered, confirmed, preference}


@pytest.mark.parametrize(
    ("lacking", "route"),
    [(Mirror, "recall"), (EvidenceSet, "recall"), (EvidenceSet, "recall/candidates")],
)
def test_a_fact_that_agents_ask_for_is_kept_while_it_cannot_be_checked(shop, wait, lacking, route):
    asked_for = shop.remember()
    shop.remember(**VERSION_FACT)
    lacking.objects.all().delete()
    wait(days=20)
    succeeded(shop.client().post(f"/api/v1/{route}", {"repo": "acme/shop", "query": "cents"}))
    succeeded(shop.admin.post(f"/api/v1/{route}", {"repo": "acme/shop"}))
    wait(days=20)
    assert (listed(shop), Use.objects.count()) == ([asked_for], 0)


def test_the_shortest_retention_wins_and_holds_at_once(shop, wait):
    id = shop.remember()
    shop.prefer()
    set_policy(shop.cast.owner, shop.cast.acme, retention_days=60)
    wait(days=40)
    assert (listed(shop), sum(expire_everything().values())) == ([id], 0)
    set_policy(shop.cast.executive, shop.cast.corp, retention_days=30)
    assert (listed(shop), sum(expire_everything().values())) == ([], 2)


def test_a_pinned_fact_stays_and_unpinning_starts_its_clock(shop, wait):
    id = shop.remember()
    assert succeeded(shop.admin.patch(f"{FACTS}/{id}", {"pinned": True}))["expires_at"] is None
    wait(days=60)
    shop.admin.patch(f"{FACTS}/{id}", {"pinned": False})
    expire_everything()
    assert Memory.objects.get().days_left == 28


def test_the_clock_runs_on_for_what_is_pending_switched_off_or_personal(shop, wait):
    shop.remember()
    assert shop.store(fact="Amounts are always whole cents, never floats.")["outcome"] == "pending"
    succeeded(api(person("solo"), "cli").post(PREFERENCES, {"subject": "a", "fact": "Be brief."}))
    set_policy(shop.cast.owner, shop.cast.acme, memory="disabled")
    wait(days=29)
    expire_everything()
    assert not Memory.objects.exists()


def test_a_sweep_that_removes_nothing_is_no_event(shop):
    shop.remember()
    expire_everything()
    assert not Event.objects.filter(action="memory.expire").exists()
