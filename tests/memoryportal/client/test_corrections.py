"""In a working tree, a replaced fact is served only where the tree predates its correction."""

from tests.shop import MONEY_FACT, VERSION_FACT

MONEY = "billing/money.py"


def remember(dev, fact, place, *options):
    return dev.json("remember", fact, "--subject", "money", "--cite", place, *options)["memory"][
        "id"
    ]


def correct_a_wrong_fact(dev):
    wrong = remember(dev, "Amounts are floats.", f"{MONEY}:3")
    return remember(dev, MONEY_FACT["fact"], f"{MONEY}:2", "--replaces", wrong)


def test_an_edit_of_the_corrections_line_revives_nothing(dev):
    right = correct_a_wrong_fact(dev)
    dev.edit(MONEY, "whole cents", "integer cents")
    assert "Amounts are floats." not in dev.hook("session-start")
    dev.git.commit({})
    reply = dev.json("recall")
    assert (reply["facts"], [fact["id"] for fact in reply["recheck"]]) == ([], [right])


def test_the_older_fact_holds_on_an_older_branch(dev):
    old = remember(dev, MONEY_FACT["fact"], f"{MONEY}:3")
    before = dev.git.head
    dev.git.commit({"floats.py": "USE_FLOATS = True\n"})
    new = remember(dev, "Amounts are floats.", "floats.py:1", "--replaces", old)
    assert dev.recalled() == [new]
    dev.git.git("switch", "--quiet", "--detach", before)
    assert dev.recalled() == [old]


def test_a_recall_reports_the_facts_that_failed_their_check(dev, team):
    remember(dev, MONEY_FACT["fact"], f"{MONEY}:3")
    dev.edit(MONEY, "* 100", "* 1000")
    assert dev.recalled() == []
    query = f"Memory.objects.get(repository__organization__slug='{team.org}').client_doubt"
    script = f"from facts.models import Memory; print({query})"
    assert team.portal.manage("shell", "-v0", "-c", script) == "changed"


def test_citing_anew_from_a_checkout_keeps_the_places_that_stand(dev):
    id, sentence = dev.remember(VERSION_FACT), VERSION_FACT["fact"]

    def cite_anew(place):
        anew = ("--subject", "API version", "--cite", place, "--same-as", id)
        return [one["path"] for one in dev.json("remember", sentence, *anew)["memory"]["citations"]]

    assert cite_anew("Makefile:2") == ["sdk/constants.ts", "server/routes.go", "docs/api.md"]
    dev.git.commit({"docs/api.md": None, "VERSION": "v2.1.4\n"})
    assert cite_anew("VERSION:1") == ["sdk/constants.ts", "server/routes.go", "VERSION"]
    assert dev.recalled() == [id]
