"""Policy, tenancy and content exclusion, as agents meet them."""

import pytest

from facts.models import Memory
from policies.actions import levels
from policies.actors import Actor
from tests.cast import api, set_policy
from tests.shop import FACTS, FILES, MONEY_FACT, PREFERENCES, VERSION_FACT, refusal, succeeded


@pytest.mark.parametrize(
    ("by", "level", "change", "deciding"),
    [
        ("executive", "corp", {"memory": "disabled"}, "enterprise"),
        ("owner", "acme", {"memory": "disabled"}, "organization"),
        ("owner", "acme", {"surfaces": ["code_review"]}, "organization"),
        ("executive", "corp", {"kinds": ["preferences"]}, "enterprise"),
        ("admin", "shop", {"memory": "disabled"}, "repository"),
        ("writer", None, {"memory": "disabled"}, "user"),
    ],
)
def test_a_switch_holds_from_the_next_call_on_every_route(shop, by, level, change, deciding):
    id = shop.remember()
    set_policy(getattr(shop.cast, by), level and getattr(shop.cast, level), **change)
    recalled = shop.recall()
    assert recalled["facts"] == []
    assert (recalled["notices"][0]["code"], recalled["notices"][0]["level"]) == (
        "memory_disabled",
        deciding,
    )
    client = shop.client()
    for response in (
        client.get(FACTS),
        client.get(f"{FACTS}/{id}"),
        client.get(f"/api/v1/memories/{id}/evidence"),
        client.post("/api/v1/repos/acme/shop/review", {"head": "main"}),
        shop.try_store(),
        shop.vote(id, "upvote"),
    ):
        assert (*refusal(response), response.json()["level"]) == (403, "memory_disabled", deciding)
    assert len(succeeded(shop.admin.get(FACTS))["results"]) == 1
    assert shop.admin.delete(f"{FACTS}/{id}").status_code == 204


def test_a_repository_switch_governs_its_facts_only(shop):
    shop.prefer()
    set_policy(shop.cast.admin, shop.cast.shop, memory="disabled")
    assert len(shop.recalled("preferences")) == 1


def test_someone_who_opted_out_can_still_list_and_delete_their_own(shop):
    id = shop.prefer()["memory"]["id"]
    set_policy(shop.cast.writer, memory="disabled")
    me = shop.client("writer", "admin")
    assert len(succeeded(me.get(PREFERENCES))["results"]) == 1
    assert me.delete(f"{PREFERENCES}/{id}").status_code == 204


def test_foreign_ids_answer_like_missing_ones(shop):
    fact, preference = shop.remember(), shop.prefer()["memory"]["id"]
    outsider = shop.cast.outsider
    levels.create_repository(actor=Actor(outsider), organization=shop.cast.rival, name="shop")
    client, theirs = api(outsider), "/api/v1/repos/rival/shop/facts"

    def answers(id):
        responses = (
            client.get(f"{theirs}/{id}"),
            client.delete(f"{theirs}/{id}"),
            client.delete(f"{PREFERENCES}/{id}"),
            client.post(f"/api/v1/memories/{id}/votes", {"direction": "downvote"}),
            client.post(theirs, MONEY_FACT | {"replaces": id}),
        )
        return [(response.status_code, response.json()) for response in responses]

    assert answers(fact) == answers(preference) == answers(999_999)
    assert {status for status, _ in answers(fact)} == {404}
    assert client.get(FACTS).json() == client.get("/api/v1/repos/acme/nothing/facts").json()
    assert Memory.objects.filter(status="active").count() == 2


def test_a_token_limited_to_one_repository_reaches_no_other(shop):
    id = shop.remember()
    other = levels.create_repository(
        actor=Actor(shop.cast.owner), organization=shop.cast.acme, name="blog"
    )
    client = api(shop.cast.owner, "cli", repositories=[other])
    assert client.post("/api/v1/recall", {"repo": "acme/shop"}).status_code == 404
    assert client.get(f"/api/v1/memories/{id}/evidence").status_code == 404
    assert [one["name"] for one in succeeded(client.get("/api/v1/repos"))["results"]] == ["blog"]


@pytest.mark.parametrize(
    ("by", "level"), [("executive", "corp"), ("owner", "acme"), ("admin", "shop")]
)
def test_excluding_a_path_withholds_what_is_already_stored(shop, by, level):
    hidden, kept = shop.remember(), shop.remember(**VERSION_FACT)
    place = getattr(shop.cast, level)
    set_policy(getattr(shop.cast, by), place, excluded_paths=["/Billing/**"])

    assert shop.recalled() == [kept]
    assert [one["id"] for one in succeeded(shop.client().get(FACTS))["results"]] == [kept]
    assert shop.client().get(f"/api/v1/memories/{hidden}/evidence").status_code == 404
    assert "cents" not in shop.admin.get(f"{FACTS}/export").getvalue().decode()
    refused = shop.try_store(fact="VAT is a fifth.", citations="billing/money.py:7")
    assert (*refusal(refused), refused.json()["level"]) == (403, "content_excluded", place.level)

    listed = succeeded(shop.admin.get(FACTS, {"state": "excluded"}))["results"]
    assert [(one["id"], one["excluded"]) for one in listed] == [(hidden, True)]
    assert shop.admin.delete(f"{FACTS}/{hidden}").status_code == 204


def test_evidence_is_never_followed_into_an_excluded_path(shop):
    id = shop.remember()
    set_policy(shop.cast.admin, shop.cast.shop, excluded_paths=["private/"])
    shop.push({"billing/money.py": None, "private/money.py": FILES["billing/money.py"]})
    assert shop.recalled() == []
    assert "private" not in shop.admin.get(f"{FACTS}/{id}").text

    set_policy(shop.cast.admin, shop.cast.shop, excluded_paths=[])
    assert shop.recalled() == [id]
