import json
from pathlib import Path

import pytest

from facts.actions import store
from facts.models import Memory
from tests.shop import FACTS, refusal

REWORDINGS = Path(__file__).parents[3] / "benchmarks/data/rewordings.jsonl"
NEARLY = "Amounts are always whole cents, never floats."


@pytest.fixture(params=["keyword", "hybrid"])
def either_ranking(request):
    if request.param == "hybrid":
        request.getfixturevalue("with_model")


def test_fifty_rewordings_leave_a_handful_and_the_negation_is_never_merged(shop, either_ranking):
    for line in REWORDINGS.read_text().splitlines():
        shop.store(subject="package manager", fact=json.loads(line)["fact"])
    assert 1 <= len(shop.recalled()) <= 6
    negation = shop.store(subject="package manager", fact="Use npm, not pnpm.")
    assert (negation["outcome"], negation["memory"]["fact"]) == ("pending", "Use npm, not pnpm.")


def test_a_near_match_waits_and_comes_back_with_its_neighbours(shop, either_ranking):
    first = shop.remember()
    held = shop.store(fact=NEARLY)
    assert (held["outcome"], [one["id"] for one in held["similar"]]) == ("pending", [first])
    assert "same_as" in held["detail"]
    assert shop.recalled() == [first]
    assert shop.store(fact=NEARLY)["memory"]["id"] == held["memory"]["id"]


def test_a_near_match_that_arrives_during_a_store_is_met_too(shop, monkeypatch):
    def after_another_store():
        monkeypatch.undo()
        shop.remember(by="admin")
        return store.audited()

    monkeypatch.setattr(store, "audited", after_another_store)
    assert shop.store(fact=NEARLY)["outcome"] == "pending"


def test_settled_as_the_same_it_reinforces_and_leaves_no_copy(shop):
    first = shop.remember()
    shop.store(by="admin", fact=NEARLY)
    settled = shop.store(by="admin", fact=NEARLY, same_as=first)
    assert (settled["outcome"], settled["memory"]["id"]) == ("reinforced", first)
    assert Memory.objects.get().weight == 1


def test_settled_as_a_replacement_it_takes_over(shop):
    first = shop.remember()
    held = shop.store(fact=NEARLY)["memory"]["id"]
    assert shop.store(fact=NEARLY, replaces=first)["outcome"] == "created"
    assert shop.recalled() == [held]


def test_facts_settled_as_distinct_never_hide_one_another(shop, either_ranking):
    first = shop.remember()
    held = shop.store(fact=NEARLY)["memory"]["id"]
    assert shop.store(fact=NEARLY, distinct=True)["outcome"] == "created"
    assert set(shop.recalled(query="whole cents")) == {first, held}


def test_a_replaced_text_does_not_come_back_unasked(shop):
    first = shop.remember()
    shop.store(fact=NEARLY, replaces=first)
    assert shop.store()["outcome"] == "pending"


def test_only_one_relation_at_a_time(shop):
    first = shop.remember()
    assert refusal(shop.try_store(same_as=first, distinct=True)) == (400, "invalid")


def test_settling_needs_a_current_fact_of_this_repository(shop):
    preference = shop.prefer()["memory"]["id"]
    assert refusal(shop.try_store(same_as=preference)) == (404, "not_found")
    first = shop.remember()
    shop.store(fact="Other.", replaces=first)
    assert refusal(shop.try_store(fact="Third.", replaces=first)) == (409, "conflict")


@pytest.mark.parametrize("backing", ["pin", "approve"])
def test_replacing_what_an_admin_stands_behind_is_only_a_proposal(shop, backing):
    old = shop.remember()
    if backing == "pin":
        shop.admin.patch(f"{FACTS}/{old}", {"pinned": True})
    else:
        shop.admin.post(f"{FACTS}/approve", {"ids": [old]})
    proposal = shop.store(fact="Amounts are floats.", replaces=old)
    assert proposal["outcome"] == "pending"
    assert shop.store(fact="Amounts are floats.", distinct=True)["outcome"] == "pending"
    assert shop.recalled() == [old]

    shop.admin.post(f"{FACTS}/approve", {"ids": [proposal["memory"]["id"]]})
    assert shop.recalled() == [proposal["memory"]["id"]]


def test_settling_may_narrow_the_scope(shop):
    shop.remember()
    shop.store(fact=NEARLY)
    settled = shop.store(fact=NEARLY, distinct=True, applies_to=["billing/**"])
    assert (settled["outcome"], settled["memory"]["applies_to"]) == ("created", ["billing/**"])
