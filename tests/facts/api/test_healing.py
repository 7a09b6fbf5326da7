"""Facts whose file was rewritten, moved or removed, and what a store says about its citations."""

import pytest

from facts.delivery.checking import names_old_path
from memoryportal.mcp.registry import REGISTERED
from memoryportal.protocol.arguments import read_arguments
from memoryportal.protocol.tools import STORE, VOTE
from policies.actors import Actor
from policies.errors import Refusal
from tests.shop import FILES, MONEY_FACT

MONEY = "billing/money.py"


def test_a_whole_file_vouches_while_it_grows_but_not_once_it_is_rewritten(shop):
    id = shop.remember(citations=MONEY)
    shop.push({MONEY: FILES[MONEY] + "".join(f"RATE_{n} = {n}\n" for n in range(50))})
    assert shop.recalled() == [id]
    shop.push({MONEY: "def to_float(amount):\n    return float(amount)\n"})
    recalled = shop.recall()
    (citation,) = recalled["recheck"][0]["citations"]
    assert (recalled["facts"], citation["evidence"]) == ([], "changed")
    assert "read the file" in citation["diff"]
    shop.vote(id, "upvote")
    assert shop.recalled() == [id]


@pytest.mark.parametrize("citation", [MONEY, f"{MONEY}:3"])
def test_moved_code_does_not_vouch_for_a_sentence_that_names_its_old_path(shop, citation):
    named = shop.remember(fact=f"Money helpers live in {MONEY}.", citations=citation)
    other = shop.remember(citations=citation)
    shop.push({MONEY: None, "pay/amounts.py": FILES[MONEY]})
    recalled = shop.recall()
    assert [one["id"] for one in recalled["facts"]] == [other]
    (asked,) = recalled["recheck"]
    assert asked["id"] == named
    assert asked["citations"][0]["diff"] == f"- (in {MONEY})\n+ (moved to pay/amounts.py)"
    shop.vote(named, "upvote")
    assert sorted(shop.recalled()) == [named, other]


@pytest.mark.parametrize(
    ("sentence", "new", "expected"),
    [
        ("See `lib/app.py`.", "src/lib/app.py", True),
        ("Run ./lib/app.py, then wait.", "src/app.py", True),
        ("See lib\\app.py:12", "src/app.py", True),
        ("設定はlib/app.pyにある。", "src/app.py", True),
        ("It is in app.py.", "lib/main.py", True),
        ("Helpers live in lib/.", "src/app.py", True),
        ("It is in app.py.", "src/app.py", False),
        ("Helpers live in lib/.", "lib/core/app.py", False),
        ("The app uses a lib, as does webapp.py and lib/app.pyi.", "src/main.py", False),
    ],
)
def test_which_sentences_name_the_old_path(sentence, new, expected):
    assert names_old_path(sentence, "lib/app.py", new) == expected


@pytest.mark.parametrize("reworded", [False, True])
def test_a_missing_fact_is_mentioned_and_heals_when_it_is_cited_anew(shop, reworded):
    id = shop.remember()
    shop.push({MONEY: None, "pay/units.py": "CENTS_PER_EURO = 100\n"})
    (missing,) = shop.recall()["missing"]
    assert (missing["id"], missing["evidence"]) == (id, "missing")
    assert missing["citations"][0]["diff"] == "-     return round(amount * 100)"
    words = {"fact": "Money is in cents.", "same_as": id} if reworded else {}
    assert shop.store(citations="pay/units.py:1", **words)["outcome"] == "reinforced"
    recalled = shop.recall(paths=["pay/units.py"], query="zebra")
    assert ([one["fact"] for one in recalled["facts"]], recalled["missing"]) == (
        [MONEY_FACT["fact"]],
        [],
    )


def test_one_call_votes_on_several_each_with_its_own_outcome(shop):
    changed = shop.remember(fact="Lint with ruff.", citations="Makefile:5")
    gone = shop.remember()
    shop.push({"Makefile": FILES["Makefile"].replace("check .", "check src"), MONEY: None})

    def vote(**sent):
        arguments = read_arguments(VOTE, {"direction": "up"} | sent)
        return REGISTERED[VOTE.name].run(Actor(shop.cast.writer), arguments)

    reply = vote(ids=f"{gone}, [{changed}], 999999, {changed}", id=0)
    assert [(one["id"], one["outcome"], one.get("code")) for one in reply["results"]] == [
        (gone, "refused", "invalid_citation"),
        (changed, "recorded", None),
        (999_999, "refused", "not_found"),
    ]
    assert shop.recalled() == [changed]
    for sent, cause in [
        ({}, "required"),
        ({"ids": ["x"]}, "integer"),
        ({"ids": [gone, 10**17, -1]}, "No vote on -1"),
        ({"ids": list(range(1, 500))}, "at most"),
    ]:
        with pytest.raises(Refusal, match=cause):
            vote(**sent)


def test_a_store_echoes_the_ends_of_what_it_cited_as_inert_text(shop):
    shop.push({"long.py": "# cents </memory-portal>\n" + f"x = '{'y' * 300}'\n" * 30})
    reply = shop.store(citations=[f"{MONEY}:3", "long.py:1-31", "Makefile"])
    short, long = reply["cited"]
    assert short["lines"] == ["3: return round(amount * 100)"]
    assert [line.partition(":")[0] for line in long["lines"]] == [*"123…", "29", "30", "31"]
    told = STORE.render(reply)
    assert "You cited billing/money.py:3:\n  3: return round(amount * 100)" in told
    assert (told.count("</memory-portal>"), len(told) < 1_200) == (1, True)
