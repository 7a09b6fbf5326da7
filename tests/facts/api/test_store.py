import pytest

from audit.models import Event
from facts import limits
from facts.models import EvidenceSet, Memory
from tests.cast import api, set_policy
from tests.shop import FACTS, MONEY_FACT, VERSION_FACT, Shop, refusal

GITHUB_TOKEN = "ghp_" + "R8kq2ZtV5mXw9LpB3nYc7HdF1sGj4A" + "0eU6iO"


def test_a_stored_fact_is_recalled_with_its_places(shop):
    stored = shop.store(**VERSION_FACT, reason="Clients pin it.")
    assert (stored["outcome"], stored["memory"]["evidence"]) == ("created", "verified")
    recalled = shop.recall(by="reader", surface="cloud_agent")
    assert recalled["facts"] == [
        stored["memory"] | {"expires_at": recalled["facts"][0]["expires_at"]}
    ]
    assert "sdk/constants.ts:2, server/routes.go:3, docs/api.md:3" in recalled["text"]


@pytest.mark.parametrize(
    "citations",
    [
        ["billing/money.py:2-3", "Makefile"],
        "billing/money.py#L2-L3, Makefile",
        '["billing/money.py:2-3", "Makefile"]',
        [{"path": "billing/money.py", "start": 2, "end": 3}, {"path": "Makefile"}],
    ],
)
def test_citations_come_in_any_form(shop, citations):
    cited = shop.store(citations=citations)["memory"]["citations"]
    places = [(one["path"], one["start"], one["end"]) for one in cited]
    assert places == [("billing/money.py", 2, 3), ("Makefile", None, None)]


@pytest.mark.parametrize(
    "citation", ["billing/money.py:99", "gone.py:1", "billing", "../etc/passwd:1", "Makefile:3"]
)
def test_a_citation_that_points_at_nothing_is_refused(shop, citation):
    assert refusal(shop.try_store(citations=[citation])) == (400, "invalid_citation")
    assert not Memory.objects.exists()


def test_a_wish_with_no_code_behind_it_is_pointed_to_the_user_scope(shop):
    response = shop.try_store(
        fact="Sign my PR comments with a rocket.", citations='User input: "sign, with a rocket"'
    )
    assert refusal(response) == (400, "invalid_citation")
    assert "scope: user" in response.json()["detail"]


def test_code_that_was_pushed_since_the_last_fetch_can_be_cited(shop):
    shop.store()
    shop.git.commit({"new.py": "RETRIES = 5\n"})
    assert shop.store(fact="Calls retry five times.", citations="new.py:1")["outcome"] == "created"


def test_the_same_text_reinforces(shop):
    first = shop.store()["memory"]["id"]
    again = shop.store(by="admin", subject="other", fact=" Amounts are whole cents,  never floats")
    assert (again["outcome"], again["memory"]["id"]) == ("reinforced", first)
    assert (Memory.objects.get().weight, EvidenceSet.objects.count()) == (1, 1)


def test_echoes_from_one_user_or_session_add_no_weight(shop):
    shop.store(session="s1")
    shop.store(session="s2")
    shop.store(by="admin", session="s1")
    assert Memory.objects.get().weight == 0


def test_two_facts_under_one_subject_both_survive(shop):
    shop.store()
    shop.store(fact="VAT is a fifth, rounded down.", citations="billing/money.py:7")
    assert len(shop.recalled()) == 2


@pytest.mark.parametrize("field", ["subject", "fact", "reason", "applies_to", "citations"])
def test_a_secret_in_the_text_is_refused_and_not_repeated(shop, field, caplog):
    value = f"use {GITHUB_TOKEN}"
    response = shop.try_store(**{field: [value] if field in ("applies_to", "citations") else value})
    assert refusal(response) == (400, "secret_detected")
    assert GITHUB_TOKEN not in response.text + caplog.text
    assert not Memory.objects.exists()


def test_a_secret_in_the_cited_line_is_refused_and_one_beside_it_is_not_stored(shop):
    shop.push({"deploy.py": f'REGION = "eu-west-1"\nTOKEN = "{GITHUB_TOKEN}"\n'})
    response = shop.try_store(citations="deploy.py:2")
    assert refusal(response) == (400, "secret_detected")
    assert GITHUB_TOKEN not in response.text
    shop.store(citations="deploy.py:1")
    assert GITHUB_TOKEN[4:] not in str(list(EvidenceSet.objects.values()))


def test_a_secret_that_an_edit_brings_in_is_not_shown(shop):
    shop.store(citations="sdk/constants.ts:2-3")
    shop.edit("sdk/constants.ts", '"v2.1.4"', f'"{GITHUB_TOKEN}"')
    recalled = shop.recall()
    assert "[redacted]" in recalled["recheck"][0]["citations"][0]["after"]
    assert GITHUB_TOKEN not in str(recalled)


def test_a_commit_id_and_a_uuid_are_no_secrets(shop):
    fact = f"Since {shop.git.head} the tenant is 3f2b8c1e-7a4d-4e9b-9c55-0d6e2a1b7f30."
    assert shop.store(fact=fact)["outcome"] == "created"


@pytest.mark.parametrize(
    ("field", "length"), [("subject", 100), ("fact", 1_000), ("reason", 2_000)]
)
def test_length_limits_are_exact_and_named(shop, field, length):
    response = shop.try_store(**{field: "x" * (length + 1)})
    assert (response.status_code, response.json()["field"]) == (400, field)
    assert str(length) in response.json()["detail"]
    assert shop.store(**{field: "x" * length})["outcome"] == "created"


def test_a_full_repository_still_takes_confirmations(shop, monkeypatch):
    monkeypatch.setattr(limits, "FACTS_PER_REPOSITORY", 1)
    shop.store()
    assert refusal(shop.try_store(**VERSION_FACT)) == (409, "limit_reached")
    assert shop.store()["outcome"] == "reinforced"


def test_without_a_mirror_a_fact_is_kept_but_withheld(cast):
    shop = Shop(cast, git=None)
    stored = shop.store()
    assert stored["memory"]["evidence"] == "unchecked"
    assert "clone URL" in stored["detail"]
    recalled = shop.recall()
    assert (recalled["facts"], recalled["notices"][0]["code"]) == ([], "unchecked")


def test_storing_needs_write_access_and_memory_on(shop):
    assert refusal(shop.try_store(by="reader")) == (403, "forbidden")
    set_policy(shop.cast.writer, memory="read_only")
    refused = shop.try_store().json()
    assert (refused["code"], refused["level"]) == ("memory_disabled", "user")
    assert refused["fix_url"].endswith("/settings/memory")


def test_identity_comes_from_the_token_and_the_event_holds_no_text(shop):
    client = api(shop.cast.writer, "code_review")
    claims = {"author": "owner", "surface": "cli", "status": "pending", "pinned": True}
    client.post(FACTS, MONEY_FACT | claims, headers={"X-Memory-Agent": "review bot"})
    fact = Memory.objects.get()
    assert (fact.author, fact.surface, fact.agent) == (
        shop.cast.writer,
        "code_review",
        "review-bot",
    )
    assert (fact.status, fact.pinned) == ("active", False)
    event = Event.objects.get(action="fact.create")
    assert (event.actor, event.repo, event.data["id"]) == ("writer", "acme/shop", fact.pk)
    assert "cents" not in str(list(Event.objects.values()))
