from facts.models import Memory
from tests.facts.views.pages import (
    RISKY,
    SHOP,
    TESTS_FACT,
    age,
    as_,
    confirm,
    imported,
    near_match,
    rows,
)
from tests.policies.views.clients import words

QUEUE = f"{SHOP}/queue"


def settle(shop, id, how, neighbour, name="admin"):
    return confirm(as_(shop, name), f"{SHOP}/facts/{id}/settle?as={how}", pk=neighbour)


def test_each_entry_says_why_it_waits(shop):
    _, near = near_match(shop)
    risky, vat = shop.remember(fact=RISKY), imported(shop)
    disliked = shop.remember(**TESTS_FACT)
    for voter in ("admin", "owner"):
        shop.vote(disliked, "downvote", by=voter, reason="We use just.")
    response = as_(shop).get(QUEUE)
    assert rows(response) == [near, risky, vat, disliked]
    for said in ("Review queue4", "never floats", "gives orders", "cents // 5", "We use just."):
        assert said in words(response)
    assert rows(as_(shop).get(f"{QUEUE}?hold=risky")) == [risky]
    assert as_(shop, "writer").get(QUEUE).status_code == 403


def test_approving_an_import_vouches_for_the_lines_that_were_shown(shop):
    id, client = imported(shop), as_(shop)
    approve = client.get(QUEUE).context["urls"]["approve"]
    shop.edit("billing/money.py", "// 5", "// 4")
    assert "Nothing to review" in words(confirm(client, approve, pk=id))
    assert shop.recalled("recheck") == [id]


def test_settling_as_the_same_keeps_only_the_stored_fact(shop):
    stored, near = near_match(shop)
    age(stored, 20)
    assert "Nothing to review" in words(settle(shop, near, "same", stored))
    kept = Memory.objects.get()
    assert (kept.pk, kept.days_left) == (stored, 28)


def test_settling_as_a_replacement_serves_the_new_fact(shop):
    stored, near = near_match(shop)
    settle(shop, near, "replacement", stored)
    assert shop.recalled() == [near]
    assert Memory.objects.get(pk=stored).successor_id == near


def test_approving_a_near_match_keeps_both(shop):
    stored, near = near_match(shop)
    confirm(as_(shop), f"{SHOP}/facts/approve", pk=near)
    assert set(shop.recalled()) == {stored, near}


def test_only_an_admin_settles_and_only_with_a_neighbour(shop):
    stored, near = near_match(shop)
    stranger = shop.remember(**TESTS_FACT)
    assert settle(shop, near, "same", stored, "writer").status_code == 403
    assert settle(shop, near, "same", stranger).status_code == 409
    assert settle(shop, near, "other", stored).status_code == 400
    assert Memory.objects.get(pk=near).status == "pending"
