from datetime import timedelta

import pytest
from django.utils import timezone

from facts.models import Memory
from tests.cast import set_policy
from tests.facts.views.pages import RISKY, SHOP, TESTS_FACT, age, as_, cells, confirm, rows
from tests.policies.views.clients import words
from tests.shop import VERSION_FACT

FACTS = f"{SHOP}/facts"


def test_an_empty_list_says_what_to_do(shop):
    assert "Connect an agent" in words(as_(shop).get(FACTS))


def test_rows_show_todays_evidence_and_the_days_left(shop):
    age(shop.remember(), 25)
    shop.edit("billing/money.py", "round(amount * 100)", "int(amount * 100)")
    assert "billing/money.py:3 Changed 3 days" in cells(as_(shop).get(FACTS))


def test_each_filter_narrows_the_list(shop):
    money = shop.remember(agent="codex", session="s-1")
    tests = shop.remember(by="admin", **TESTS_FACT)
    risky = shop.remember(**VERSION_FACT | {"fact": RISKY})
    shop.edit("Makefile", "pytest -q", "pytest -x")
    client = as_(shop)
    confirm(client, f"{FACTS}/pin", pk=tests)
    age(money, 25)
    last_week = (timezone.now() - timedelta(days=7)).date()
    expected = {
        "q=cents": [money],
        "q=routes.go": [risky],
        "state=changed": [tests],
        "status=pending": [risky],
        "pinned=true": [tests],
        "pinned=false": [risky, money],
        "surface=cli": [risky, tests, money],
        "surface=code_review": [],
        "agent=codex": [money],
        "author=admin": [tests],
        "session=s-1": [money],
        "expiring=7": [money],
        f"created_after={last_week}": [risky, tests],
        f"created_before={last_week}": [money],
        f"used_after={last_week}": [risky, tests],
        "sort=state": [tests, money, risky],
        "sort=days_left": [money, risky, tests],
    }
    assert {query: rows(client.get(f"{FACTS}?{query}")) for query in expected} == expected


@pytest.mark.parametrize(
    "query", ["state=true", "expiring=1e99", "expiring=NaN", "created_after=soon"]
)
def test_a_bad_filter_is_named_and_lists_nothing(shop, query):
    shop.remember()
    response = as_(shop).get(f"{FACTS}?{query}")
    assert rows(response) == []
    assert b'role="alert"' in response.content


def test_only_names_of_this_repository_are_suggested(shop):
    shop.remember(agent="codex")
    shop.prefer(by="member", agent="elsewhere")
    suggested = as_(shop).get(FACTS).context["suggestions"]
    assert suggested == {"agents": ["codex"], "authors": ["writer"]}


def test_stored_states_are_refreshed_only_for_a_filter_that_needs_them(shop):
    id = shop.remember()
    as_(shop).get(FACTS)
    assert Memory.objects.get(pk=id).state == "unchecked"
    as_(shop).get(f"{FACTS}?state=verified")
    assert Memory.objects.get(pk=id).state == "verified"


def test_the_ref_box_checks_another_branch_and_never_falls_back(shop):
    shop.remember()
    shop.git.git("switch", "-c", "trial")
    shop.git.commit({"billing/money.py": None})
    shop.git.git("switch", "main")
    client = as_(shop)
    assert "money.py:3 Missing" in words(client.get(f"{FACTS}?ref=trial"))
    unknown = words(client.get(f"{FACTS}?ref=nowhere"))
    assert "no such branch" in unknown
    assert "money.py:3 Unchecked" in unknown


def test_only_admins_see_pending_and_excluded_facts(shop):
    money, tests = shop.remember(), shop.remember(**TESTS_FACT)
    risky = shop.remember(**VERSION_FACT | {"fact": RISKY})
    set_policy(shop.cast.admin, shop.cast.shop, excluded_paths=["/billing/**"])
    admins, readers = as_(shop).get(FACTS), as_(shop, "reader").get(FACTS)
    assert rows(admins) == [risky, tests, money]
    assert "money.py:3 Excluded" in words(admins)
    assert rows(readers) == [tests]
    assert b'name="pk"' not in readers.content


def test_with_memory_off_a_banner_says_why_and_the_table_works(shop):
    id = shop.remember()
    set_policy(shop.cast.owner, shop.cast.acme, memory="disabled")
    response = as_(shop).get(FACTS)
    assert rows(response) == [id]
    assert "Memory is off for the organization acme" in words(response)
    assert "The expiry clock runs on" in words(response)


def test_an_overdue_fact_is_not_listed(shop):
    age(shop.remember(), 29)
    assert rows(as_(shop).get(FACTS)) == []
