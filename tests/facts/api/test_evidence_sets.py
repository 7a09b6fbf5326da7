"""An evidence set belongs to one wording of a fact, and to its whole list of places."""

import json
import random
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection

from audit.models import Event
from facts.citations import GitTree, capture, parse_citations
from facts.drafts import Draft
from facts.models import EvidenceSet, Memory, Mirror, Rejection
from facts.states import refresh_states
from tests.cast import set_policy
from tests.policies.views.clients import signed_in, words
from tests.shop import FACTS, VERSION_FACT, refusal, succeeded

SDK, SERVER, DOCS = "sdk/constants.ts", "server/routes.go", "docs/api.md"
TIMEOUT = {
    "subject": "timeout",
    "fact": "Requests time out after 3000 ms.",
    "citations": f"{SDK}:3",
}
SIXTY = "Requests time out after 6000 ms."


def served(shop, ref=""):
    return [fact["fact"] for fact in shop.recall(ref=ref)["facts"]]


def shown(shop, id):
    return succeeded(shop.admin.get(f"{FACTS}/{id}"))


def patch(shop, id, **fields):
    return succeeded(shop.admin.patch(f"{FACTS}/{id}", fields))


def reword(shop, id, fact):
    return patch(shop, id, fact=fact, revision=shown(shop, id)["revision"])


def approve(shop, *ids):
    return succeeded(shop.admin.post(f"{FACTS}/approve", {"ids": ids}))["count"]


def bump(shop, *paths, old="v2.1.4", new="v2.2.0"):
    files = {path: (shop.git.path / path).read_text().replace(old, new) for path in paths}
    return shop.push(files)


def on_branch(shop, name, files):
    shop.git.git("switch", "-qc", name, "main")
    shop.push(files)
    shop.git.git("switch", "-q", "main")


def review_of_half_a_bump(shop, path=SDK):
    base = shop.git.head
    change = {"base": base, "head": bump(shop, path)}
    reply = succeeded(shop.client().post("/api/v1/repos/acme/shop/review", change))
    return [finding["type"] for finding in reply["findings"]]


def uploaded(shop, *cited):
    with GitTree(shop.git.path / ".git", shop.git.head) as tree:
        items = [item.to_json() for item in capture(tree, parse_citations(list(cited)))]
    return {"citations": list(cited), "evidence": items}


# One wording


def test_a_corrected_sentence_is_not_served_on_the_lines_of_the_old_one(shop):
    id = shop.remember(**TIMEOUT)
    shop.git.git("branch", "old")
    commit = shop.edit(SDK, "3000", "6000")
    form = {"subject": "timeout", "fact": SIXTY, "revision": 1, "do": "confirm", "ref": commit}
    signed_in(shop.cast.admin).post(f"/repos/acme/shop/facts/{id}/edit", form)
    assert (served(shop), served(shop, "old")) == ([SIXTY], [])


def test_nor_while_it_is_unconfirmed_nor_after_an_export(shop):
    id = shop.remember(**TIMEOUT)
    shop.git.git("branch", "old")
    shop.edit(SDK, "3000", "6000")
    reword(shop, id, SIXTY)
    (withheld,) = shop.recall(ref="old")["recheck"]
    assert "as it is now worded" in withheld["citations"][0]["diff"]
    export = b"".join(shop.admin.get(f"{FACTS}/export").streaming_content)
    shop.admin.delete(f"{FACTS}/{id}")
    succeeded(shop.admin.generic("POST", f"{FACTS}/import?ref=old", export))
    assert (Memory.objects.count(), served(shop, "old")) == (1, [])


def test_an_edit_keeps_the_evidence_that_the_admin_saw_and_no_other(shop):
    id = shop.remember(**TIMEOUT)
    shop.git.git("branch", "old")
    shop.edit(SDK, "3000", "6000")
    succeeded(shop.vote(id, "upvote"))
    patch(shop, id, reason="Slow links.", revision=1)
    assert served(shop, "old") == [TIMEOUT["fact"]]
    reword(shop, id, SIXTY)
    assert (served(shop), served(shop, "old")) == ([SIXTY], [])


@pytest.mark.parametrize(("sentence", "kept"), [(SIXTY, 0), ("Calls time out after 3000 ms.", 1)])
def test_without_a_mirror_an_edit_keeps_only_lines_that_it_does_not_contradict(
    shop, sentence, kept
):
    Mirror.objects.all().delete()
    reword(shop, shop.remember(**TIMEOUT | uploaded(shop, f"{SDK}:3")), sentence)
    assert EvidenceSet.objects.filter(status="current").count() == kept


# One list of places


@pytest.mark.parametrize("is_pinned", [False, True])
@pytest.mark.parametrize("cited", [f"{SDK}:2", "Makefile:2"])
@pytest.mark.parametrize("how", ["again", "same_as", "upload", "upload same_as"])
def test_a_store_with_fewer_citations_loses_no_place(shop, is_pinned, cited, how):
    id = shop.remember(**VERSION_FACT)
    patch(shop, id, pinned=is_pinned)
    fields = uploaded(shop, cited) if "upload" in how else {"citations": cited}
    shop.store(**VERSION_FACT | fields | ({"same_as": id} if "same_as" in how else {}))
    assert len(shown(shop, id)["citations"]) == len(Memory.objects.get().citations) == 3
    assert review_of_half_a_bump(shop, SERVER) == ["out_of_sync"]
    assert served(shop) == []


@pytest.mark.parametrize("cited", [f"{SDK}:2", "Makefile:2"])
@pytest.mark.parametrize("is_named", [False, True])
def test_other_lines_do_not_come_to_vouch_for_a_fact_that_stands(shop, cited, is_named):
    id = shop.remember(**TIMEOUT)
    stored = shop.store(**TIMEOUT | {"citations": cited, "same_as": id if is_named else None})
    assert "citations stay as they are" in stored["detail"]
    assert stored["memory"]["citations"][0]["start"] == 3
    shop.edit(SDK, "3000", "6000")
    assert served(shop) == []


def test_half_a_bump_is_not_confirmed_by_citing_one_place(shop):
    id = shop.remember(**VERSION_FACT)
    bump(shop, SDK)
    for fields in ({"citations": f"{SDK}:2"}, {"citations": f"{DOCS}:3", "same_as": id}):
        assert shop.store(**VERSION_FACT | fields)["memory"]["evidence"] == "changed"
    assert shop.vote(id, "upvote", **uploaded(shop, f"{SDK}:2")).status_code == 400
    assert served(shop) == []


def test_a_place_that_is_gone_is_cited_anew_and_the_others_stay(shop):
    id = shop.remember(**VERSION_FACT)
    shop.git.git("branch", "old")
    shop.push({DOCS: None, "VERSION": "v2.1.4\n"})
    stored = shop.store(**VERSION_FACT | {"citations": "VERSION:1", "same_as": id})
    assert [one["path"] for one in stored["memory"]["citations"]] == [SDK, SERVER, "VERSION"]
    assert served(shop) == served(shop, "old") == [VERSION_FACT["fact"]]


def test_a_place_is_added_by_citing_all_and_counts_wherever_it_exists(shop):
    id = shop.remember(**VERSION_FACT)
    shop.git.git("branch", "old")
    shop.push({"VERSION": "v2.1.4\n"})
    wider = VERSION_FACT | {"citations": [*VERSION_FACT["citations"], "VERSION:1"]}
    assert len(shop.store(**wider, same_as=id)["memory"]["citations"]) == 4
    assert review_of_half_a_bump(shop, "VERSION") == ["out_of_sync"]
    assert (served(shop), served(shop, "old")) == ([], [VERSION_FACT["fact"]])


@pytest.mark.parametrize(("edit", "is_named"), [(None, False), (None, True), ("v9", True)])
def test_citing_anew_on_a_branch_does_not_blind_main(shop, edit, is_named):
    id = shop.remember(**VERSION_FACT)
    text = (shop.git.path / SDK).read_text()
    files = {SDK: text.replace("v2.1.4", edit)} if edit else dict.fromkeys((SDK, SERVER, DOCS))
    on_branch(shop, "other", files)
    anew = {"citations": "Makefile:2", "ref": "other", "same_as": id if is_named else None}
    shop.store(**VERSION_FACT | anew)
    assert (review_of_half_a_bump(shop), served(shop)) == (["out_of_sync"], [])


def test_other_lines_take_the_place_of_changed_ones(shop):
    id = shop.remember(**TIMEOUT)
    shop.git.git("branch", "old")
    shop.edit(SDK, "3000", "settings.timeout")
    shop.push({"settings.yml": "timeout: 3000\n"})
    shop.store(**TIMEOUT | {"citations": "settings.yml:1"}, same_as=id)
    assert served(shop) == served(shop, "old") == [TIMEOUT["fact"]]


def test_a_fact_gets_a_shorter_list_by_replacing_itself(shop):
    id = shop.remember(**TIMEOUT | {"citations": [f"{SDK}:2", f"{SDK}:3"]})
    bump(shop, SDK)
    assert shop.store(**TIMEOUT, replaces=id)["memory"]["id"] == id
    assert [one["start"] for one in shown(shop, id)["citations"]] == [3]
    assert served(shop) == [TIMEOUT["fact"]]


def test_a_reply_does_not_show_a_citation_that_was_not_taken(shop):
    shop.remember(**TIMEOUT)
    reply = shop.store(**TIMEOUT | {"citations": [f"{SDK}:3", "Makefile:2"]})
    assert (len(reply["memory"]["citations"]), "stay as they are" in reply["detail"]) == (1, True)


# Evidence for a fact that an admin stands behind

GUARDS = {
    "pinned": lambda shop, id: patch(shop, id, pinned=True),
    "approved": approve,
    "edited": lambda shop, id: patch(shop, id, reason="Slow links.", revision=1),
    "reviewed": lambda shop, id: set_policy(shop.cast.owner, shop.cast.acme, review="all"),
}
CONFIRMATIONS = {
    "vote": lambda shop, id: succeeded(shop.vote(id, "upvote")),
    "upload": lambda shop, id: succeeded(shop.vote(id, "upvote", **uploaded(shop, f"{SDK}:3"))),
    "again": lambda shop, id: shop.store(**TIMEOUT),
    "same_as": lambda shop, id: shop.store(**TIMEOUT | {"citations": "Makefile:2", "same_as": id}),
}


@pytest.mark.parametrize(
    ("guard", "how"),
    [*((guard, "vote") for guard in GUARDS), *(("pinned", how) for how in list(CONFIRMATIONS)[1:])],
)
def test_new_evidence_waits_for_an_admin(shop, guard, how):
    id = shop.remember(**TIMEOUT)
    GUARDS[guard](shop, id)
    shop.git.git("branch", "old")
    shop.edit(SDK, "3000", "0")
    reply = CONFIRMATIONS[how](shop, id)
    assert "waits for an admin" in reply["detail"]
    assert reply["memory"]["evidence"] != "verified"
    assert (served(shop), served(shop, "old")) == ([], [TIMEOUT["fact"]])
    waiting = succeeded(shop.admin.get(f"{FACTS}?evidence_waits=true"))["results"]
    assert [fact["id"] for fact in waiting] == [id]
    approve(shop, id)
    assert served(shop) == [TIMEOUT["fact"]]


@pytest.mark.parametrize(("button", "is_served"), [("accept", True), ("dismiss", False)])
def test_an_admin_decides_on_the_lines_that_the_page_shows(shop, button, is_served):
    id = shop.remember(**TIMEOUT)
    patch(shop, id, pinned=True)
    shop.edit(SDK, "3000;", "3_000; // for slow links")
    for _ in range(2):
        shop.vote(id, "upvote")
    admin, page = signed_in(shop.cast.admin), f"/repos/acme/shop/facts/{id}"
    assert "New evidence for reviewed facts" in words(admin.get("/repos/acme/shop/queue"))
    ((waiting, (excerpt,)),) = admin.get(page).context["proposed"]
    assert [row.role for row in excerpt.rows] == ["removed", "added"]
    assert signed_in(shop.cast.writer).post(page, {button: waiting.pk}).status_code == 403
    assert admin.post(page, {button: waiting.pk}).status_code == 302
    assert bool(served(shop)) == is_served
    assert "Nothing to review" in words(admin.get("/repos/acme/shop/queue"))
    assert Event.objects.filter(action__startswith="fact.").latest("pk").action == (
        "fact.confirm" if is_served else "fact.dismiss_evidence"
    )


@pytest.mark.parametrize(
    ("sentence", "paths", "needs_nobody"),
    [
        (VERSION_FACT["fact"], (SDK, SERVER, DOCS), True),
        (VERSION_FACT["fact"], (SDK, SERVER), False),
        ("The API version is v2.1.4 everywhere.", (SDK, SERVER, DOCS), False),
        ("The API version is 2.1, in SDK, server and docs.", (SDK, SERVER, DOCS), False),
    ],
)
def test_only_a_bump_in_step_of_an_unnamed_value_needs_nobody(shop, sentence, paths, needs_nobody):
    id = shop.remember(**VERSION_FACT | {"fact": sentence})
    patch(shop, id, pinned=True)
    bump(shop, *paths)
    shop.vote(id, "upvote")
    assert bool(served(shop)) == needs_nobody


def test_a_bump_carries_no_other_edit_past_the_admin(shop):
    id = shop.remember(**VERSION_FACT)
    patch(shop, id, pinned=True)
    bump(shop, SDK, SERVER, DOCS)
    shop.edit(DOCS, "current version", "retired version")
    shop.vote(id, "upvote")
    assert served(shop) == []


@pytest.mark.parametrize(("said", "needs_nobody"), [("is half a minute", 0), ("must match", 1)])
def test_a_plain_number_may_be_named_in_words(shop, said, needs_nobody):
    shop.push({"a.py": "import os\nTIMEOUT = 30\n", "b.go": "package b\nconst Timeout = 30\n"})
    id = shop.remember(fact=f"The timeout {said}.", citations=["a.py:2", "b.go:2"])
    patch(shop, id, pinned=True)
    bump(shop, "a.py", "b.go", old="30", new="60")
    shop.vote(id, "upvote")
    assert len(served(shop)) == needs_nobody


@pytest.mark.parametrize("is_pending", [False, True])
def test_an_approval_brings_in_no_evidence_unseen(shop, is_pending):
    set_policy(shop.cast.owner, shop.cast.acme, review="all")
    id, text = shop.remember(**TIMEOUT), (shop.git.path / SDK).read_text()
    if not is_pending:
        approve(shop, id)
    for value in ("0", "3_000"):
        on_branch(shop, value, {SDK: text.replace("3000", value)})
        shop.store(**TIMEOUT, ref=value)
    assert shop.admin.post(f"{FACTS}/approve", {"ids": [id]}).status_code == 409
    signed_in(shop.cast.admin).post(f"/repos/acme/shop/facts/{id}", {"do": "approve"})
    assert (served(shop), served(shop, "0")) == ([TIMEOUT["fact"]], [])


# One correction at a time

EUR, USD, GBP = (f"Prices are always charged in {one}." for one in ("EUR", "USD", "GBP"))


@pytest.fixture
def rivals(shop):
    approve(shop, id := shop.remember(fact=EUR))
    return [shop.store(fact=fact, replaces=id)["memory"]["id"] for fact in (USD, GBP)]


def test_of_two_corrections_the_one_approved_last_is_served(shop, rivals):
    assert (approve(shop, *rivals), served(shop)) == (1, [USD])
    assert shown(shop, rivals[1])["proposed_for"] == rivals[0]
    assert (approve(shop, rivals[1]), served(shop)) == (1, [GBP])


@pytest.mark.parametrize("names_its_target", [True, False])
def test_an_imported_proposal_still_replaces(shop, rivals, names_its_target):
    approve(shop, rivals[1])
    lines = list(
        map(json.loads, b"".join(shop.admin.get(f"{FACTS}/export").streaming_content).splitlines())
    )
    if not names_its_target:
        assert lines[-1].pop("proposed_for") == rivals[1]
    Memory.objects.all().delete()
    succeeded(shop.admin.generic("POST", f"{FACTS}/import", "\n".join(map(json.dumps, lines))))
    assert served(shop) == [GBP]
    approve(shop, Memory.objects.get(fact=USD).pk)
    assert served(shop) == [USD]


@pytest.mark.parametrize("again", [EUR, EUR.lower(), EUR.replace(".", "!")])
def test_a_sentence_that_an_admin_edited_away_comes_back_only_as_a_proposal(shop, again):
    reword(shop, id := shop.remember(fact=EUR), USD)
    proposal = shop.remember(fact=again)
    assert (served(shop), shown(shop, proposal)["proposed_for"]) == ([USD], id)
    assert shop.store(fact=again, distinct=True)["outcome"] == "pending"


@pytest.mark.parametrize("again", [EUR, "p" + EUR[1:], "p" + USD[1:]])
def test_so_does_one_that_an_admin_decided_about_by_approving(shop, rivals, again):
    approve(shop, rivals[0])
    assert shop.store(fact=again, distinct=True)["outcome"] == "pending"
    assert served(shop) == [USD]


def test_corrections_stay_rivals_when_the_fact_in_their_way_is_deleted(shop, rivals):
    approve(shop, rivals[0])
    shop.admin.delete(f"{FACTS}/{rivals[0]}?revive=true")
    again = shop.store(fact=USD, replaces=Memory.objects.get(fact=EUR).pk)["memory"]["id"]
    assert shown(shop, rivals[1])["proposed_for"] == Memory.objects.get(fact=EUR).pk
    shop.admin.delete(f"{FACTS}/{Memory.objects.get(fact=EUR).pk}")
    approve(shop, rivals[1], again)
    assert served(shop) == [USD]


def test_rejecting_one_spelling_leaves_another_that_was_kept(shop):
    kept, wrong = "Read the limit from TIMEOUT_MS.", "Read the limit from timeout_ms."
    shop.remember(fact=kept)
    succeeded(shop.admin.post(f"{FACTS}/reject", {"ids": [shop.remember(fact=wrong)]}))
    assert shop.store(fact=kept)["outcome"] == "reinforced"
    assert refusal(shop.try_store(fact=wrong)) == (409, "fact_rejected")


@pytest.mark.parametrize("has_exact_key", [False, True])
def test_a_rejection_is_not_passed_by_a_capital_or_a_mark(shop, has_exact_key):
    succeeded(shop.admin.post(f"{FACTS}/reject", {"ids": [shop.remember(fact=EUR)]}))
    spellings = ["p" + EUR[1:], EUR.replace(".", "!")]
    if has_exact_key:
        Rejection.objects.update(text_key=Draft("", EUR).key)
    else:
        spellings += [EUR.upper(), EUR.replace(" always", ", always,")]
    for fact in spellings:
        assert refusal(shop.try_store(fact=fact)) == (409, "fact_rejected")
    assert shop.store(fact=USD)["outcome"] == "created"


# Stored facts


def migrate():
    migration = import_module("facts.migrations.0009_evidence_status")
    migration.tie_evidence(apps, SimpleNamespace(connection=connection))


def add_set(shop, id, *cited):
    """As a store did before evidence had a status."""
    items = uploaded(shop, *cited)["evidence"]
    EvidenceSet.objects.create(memory_id=id, items=items, commit=shop.git.head)
    places = [place.to_json() for place in parse_citations(list(cited))]
    Memory.objects.filter(pk=id).update(citations=places)


@pytest.mark.parametrize(("cited", "count"), [(f"{SDK}:2", 3), ("Makefile:2", 4)])
def test_a_stored_fact_gets_back_the_places_that_it_lost(shop, cited, count):
    add_set(shop, id := shop.remember(**VERSION_FACT), cited)
    migrate()
    assert len(Memory.objects.get().citations) == len(shown(shop, id)["citations"]) == count
    assert served(shop) == [VERSION_FACT["fact"]]
    assert review_of_half_a_bump(shop, SERVER) == ["out_of_sync"]


def test_a_stored_set_on_another_line_of_the_file_does_not_vouch_alone(shop):
    add_set(shop, shop.remember(**TIMEOUT), f"{SDK}:1")
    migrate()
    assert served(shop) == [TIMEOUT["fact"]]
    shop.edit(SDK, "3000", "0")
    assert served(shop) == []


def test_a_stored_fact_that_dropped_a_deleted_place_is_still_served(shop):
    id = shop.remember(**VERSION_FACT)
    shop.push({DOCS: None})
    add_set(shop, id, f"{SDK}:2", f"{SERVER}:3")
    migrate()
    assert served(shop) == [VERSION_FACT["fact"]]


def test_a_stored_fact_that_was_cited_anew_is_still_served(shop):
    id = shop.remember(**TIMEOUT)
    shop.push({SDK: None, "limits.yml": "wait: 3s\n"})
    add_set(shop, id, "limits.yml:1")
    migrate()
    assert served(shop) == [TIMEOUT["fact"]]


@pytest.mark.parametrize("is_code_changed", [False, True])
def test_a_stored_rewording_keeps_only_the_evidence_that_was_for_it(shop, is_code_changed):
    id = shop.remember(**TIMEOUT)
    shop.git.git("branch", "old")
    shop.edit(SDK, "3000", "6000") if is_code_changed else shop.push({"README": "Shop\n"})
    reword(shop, id, SIXTY)
    EvidenceSet.objects.update(status="current")
    if is_code_changed:
        add_set(shop, id, f"{SDK}:3")
    refresh_states(shop.cast.shop)
    migrate()
    assert (served(shop), served(shop, "old")) == ([SIXTY], [] if is_code_changed else [SIXTY])


# All of it together

STEPS = ("store", "correct", "vote", "vote", "vote", "edit", "approve", "approve", "pin")
VALUES = ("1000", "2000", "3000")


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 6))]
)
def test_no_wording_is_served_on_lines_that_were_not_captured_for_it(shop, seed):
    """Each branch has its own timeout. `vouched` has each confirmed (sentence, branch)."""
    pick, vouched, seen = random.Random(seed).choice, set(), 0
    for value in VALUES[:2]:
        shop.git.git("switch", "-qc", value, "main")
        shop.edit(SDK, "3000", value)
    shop.git.git("switch", "-qc", "3000", "main")
    shop.git.git("switch", "-q", "main")
    shop.push({"README": "Shop\n"})
    for _ in range(30):
        ref, sentence = pick(VALUES), f"Requests time out after {pick(VALUES)} ms."
        fact = pick([*Memory.objects.exclude(status="replaced").order_by("pk")] or [None])
        step = pick(STEPS) if fact else "store"
        if step in ("store", "correct"):
            how = {"replaces": fact.pk} if step == "correct" else {"distinct": True}
            if shop.try_store(**TIMEOUT | {"fact": sentence, "ref": ref} | how).status_code < 300:
                vouched.add((sentence, ref))
        elif step == "vote":
            voter, ballot = pick([shop.client(), shop.admin]), {"direction": "upvote", "ref": ref}
            if voter.post(f"/api/v1/memories/{fact.pk}/votes", ballot).status_code < 300:
                vouched.add((fact.fact, ref))
        elif step == "edit":
            # An admin who edits a verified fact writes about the default branch's lines.
            if shown(shop, fact.pk)["evidence"] == "verified":
                vouched.add((sentence, "3000"))
            shop.admin.patch(f"{FACTS}/{fact.pk}", {"fact": sentence, "revision": fact.revision})
        elif step == "approve":
            shop.admin.post(f"{FACTS}/approve", {"ids": [fact.pk]})
        elif step == "pin":
            shop.admin.patch(f"{FACTS}/{fact.pk}", {"pinned": True})
        told = {(one, value) for value in VALUES for one in served(shop, value)}
        assert told <= vouched
        seen += len(told)
    assert seen > 10
