"""The pages that try what an agent does: a recall, and the review of a change."""

from facts.models import Memory, Use
from tests.cast import set_policy
from tests.facts.views.pages import RISKY, SHOP, TESTS_FACT, age, as_, confirm
from tests.policies.views.clients import words
from tests.shop import VERSION_FACT


def try_recall(shop, name="admin", **fields):
    return as_(shop, name).post(f"{SHOP}/recall", {"surface": "cli", "budget": 2000, **fields})


def causes(response):
    groups = response.context["left_out"]
    return {group.title: [memory["id"] for memory in group.memories] for group in groups}


def test_a_trial_shows_what_an_agent_gets_and_restarts_no_clock(shop):
    id = shop.remember()
    shop.prefer()
    age(id, 20)
    response = try_recall(shop, "writer", task="cents")
    assert "keyword only, because MEMORYPORTAL_EMBEDDING_MODEL is off" in words(response)
    assert (Memory.objects.get(pk=id).days_left, Use.objects.count()) == (8, 0)
    served = shop.recall(query="cents")
    assert "whole cents" in served["text"]
    assert all(response.context["result"][key] == served[key] for key in ("text", "tokens"))


def test_every_fact_that_is_left_out_has_its_cause(shop):
    def about_cents(word, citation, **fields):
        return shop.remember(fact=f"Cents matter in {word}.", citations=[citation], **fields)

    shop.remember()
    expected = {
        "Cited code changed": [about_cents("the SDK", "sdk/constants.ts:2")],
        "Waiting for review": [shop.remember(fact=RISKY)],
        "Content exclusion": [about_cents("docs", "docs/api.md:3")],
        "Meant for other paths": [about_cents("Go", "server/routes.go:3", applies_to=["*.go"])],
        "No match": [shop.remember(**TESTS_FACT)],
    }
    shop.edit("sdk/constants.ts", "v2.1.4", "v2.1.5")
    set_policy(shop.cast.admin, shop.cast.shop, excluded_paths=["/docs/**"])
    asked = {"task": "cents", "paths": "billing/money.py\r\n"}
    assert causes(try_recall(shop, **asked)) == expected
    del expected["Waiting for review"], expected["Content exclusion"]
    assert causes(try_recall(shop, "reader", **asked)) == expected


def test_what_does_not_fit_is_over_the_budget(shop):
    id = shop.remember()
    assert causes(try_recall(shop, budget=10)) == {"Over the budget": [id]}


def test_a_surface_that_is_off_gets_nothing_and_the_reason(shop):
    shop.remember()
    set_policy(shop.cast.owner, shop.cast.acme, surfaces=["cli"])
    response = try_recall(shop, surface="cloud_agent")
    assert response.context["result"]["text"] == ""
    assert "Memory is off on the cloud_agent surface" in words(response)


def test_an_unknown_ref_is_an_error_at_its_field(shop):
    assert "no such branch" in try_recall(shop, ref="nowhere").context["form"].errors["ref"][0]


def test_review_names_the_places_that_a_change_forgot(shop):
    shop.remember(**VERSION_FACT)
    shop.git.git("switch", "-c", "bump")
    shop.git.commit(
        {"docs/api.md": "# API\n\nThe current version is v2.2.0.\n\nRequests are JSON.\n"}
    )
    shop.git.git("switch", "main")
    said = words(as_(shop, "reader").get(f"{SHOP}/review?head=bump"))
    assert "Out of sync" in said
    assert "in docs/api.md:3, but not in sdk/constants.ts:2, server/routes.go:3" in said
    assert "The current version is v2.2.0." in said


def test_review_without_findings_refs_or_a_mirror_says_so(shop):
    client = as_(shop)
    assert "No findings" in words(client.get(f"{SHOP}/review?head=main"))
    assert "no such branch" in words(client.get(f"{SHOP}/review?head=--all"))
    confirm(client, f"{SHOP}/mirror/remove")
    assert "A review needs a mirror" in words(client.get(f"{SHOP}/review?head=main"))
