"""What reaches the model of each real agent."""

import json

import pytest

from memoryportal.client.hooks.briefing import FACT_ADVICE
from memoryportal.client.hooks.files import EDITED_HEADING
from memoryportal.client.hooks.recall import QUESTIONS_HEADING
from memoryportal.client.hooks.stop import OUT_OF_SYNC_HEADING
from memoryportal.protocol.tools import RECALL
from tests.agents.drivers import DRIVERS
from tests.agents.model import Call
from tests.shop import MONEY_FACT, VERSION_FACT

OLD_LINE = 'export const API_VERSION = "v2.1.4";'
NEW_LINE = 'export const API_VERSION = "v2.2.0";'


@pytest.mark.parametrize("author", DRIVERS)
def test_a_fact_stored_by_one_reaches_the_other_two(author, connected, team):
    agents = {name: connected(name) for name in DRIVERS}
    storing = agents.pop(author)
    before, after = storing.ask(
        "Look.", Call("store_memory", VERSION_FACT | {"scope": "repository"})
    )
    assert FACT_ADVICE in before
    assert VERSION_FACT["fact"] not in before
    assert "Stored fact" in after
    for other in agents.values():
        assert other.ask("Hello.")[0].count(VERSION_FACT["fact"]) == 1
    (fact,) = team.call("GET", f"/repos/{team.repo}/facts")["results"]
    assert (fact["agent"], fact["session"]) == (author, storing.session)


def test_an_edit_is_answered_and_the_fact_is_then_no_longer_applied(agent, dev):
    dev.remember(VERSION_FACT)
    dev.remember(MONEY_FACT)
    script = agent.editing("sdk/constants.ts", OLD_LINE, NEW_LINE)
    *_, before, after, at_stop = agent.ask("Raise the API version.", *script)
    assert NEW_LINE in (dev.git.path / "sdk/constants.ts").read_text()
    assert EDITED_HEADING not in before
    assert "changed: sdk/constants.ts:2; not changed: server/routes.go:3, docs/api.md:3" in after
    assert OUT_OF_SYNC_HEADING in at_stop

    (request,) = agent.ask("Which API version must match?")
    assert MONEY_FACT["fact"] in request
    assert request.count(VERSION_FACT["fact"]) == 1
    assert request.index(QUESTIONS_HEADING) < request.index(VERSION_FACT["fact"])
    assert f"+ {NEW_LINE}" in request


def test_what_reaches_the_model_as_it_reads_runs_and_stops(agent, dev, team):
    team.store_many(dev, 8, padding="Mind it. " * 30)
    dev.remember(VERSION_FACT)
    money = dev.remember(MONEY_FACT)
    core = {"subject": "tests", "fact": "Run make test.", "citations": ["Makefile:1-2"]}
    dev.remember(core | {"always": True})
    dev.git.commit({})
    start, read, shown, *_, recalled, at_stop = agent.ask(
        "Hello.",
        agent.reading("billing/money.py"),
        agent.running("cat docs/api.md"),
        agent.running("sed -i s/v2.1.4/v2.2.0/ docs/api.md"),
        Call("recall_memories", {"ids": [money]}),
    )
    facts = (core["fact"], MONEY_FACT["fact"], VERSION_FACT["fact"])
    assert [[fact in text for fact in facts] for text in (start, read, shown)] == [
        [True, False, False],
        [True, True, False],
        [True, True, True],
    ]
    assert RECALL.hooked_description in start
    assert "when you start a task" not in start
    assert recalled.count(MONEY_FACT["fact"]) == 2
    assert "expires_at" not in recalled
    assert OUT_OF_SYNC_HEADING not in recalled
    assert OUT_OF_SYNC_HEADING in at_stop


def test_nothing_appears_after_an_opt_out(agent, dev, team):
    dev.remember(MONEY_FACT)
    dev.output("remember", "Keep commits tiny.", "--subject", "commits", "--user")
    told = (MONEY_FACT["fact"], "Keep commits tiny.", FACT_ADVICE, "<memory-portal>")
    (request,) = agent.ask("How is money kept?")
    assert all(text in request for text in told)

    team.call("PATCH", "/user/policy", memory="disabled")
    _, request = agent.ask("How is money kept?", Call("recall_memories", {"query": "money"}))
    assert "You have opted out" in request
    assert not any(text in request for text in told)


def test_a_session_has_a_fact_once_also_after_resuming_and_compacting(agent, dev):
    dev.remember(MONEY_FACT)
    assert agent.ask("How is money kept?")[0].count(MONEY_FACT["fact"]) == 1
    assert agent.ask("And the money amounts?", resume=True)[0].count(MONEY_FACT["fact"]) == 1
    agent.compact("We spoke of a walrus.")
    (request,) = agent.ask("Go on.", resume=True)
    assert "We spoke of a walrus." in request
    assert request.count(MONEY_FACT["fact"]) == 1


def test_copilot_hears_once_where_it_also_runs_the_hooks_of_claude_code(connected, dev):
    copilot = connected("copilot")
    copilot.trusts_folder = True
    dev.remember(MONEY_FACT)
    dev.output("connect", "claude")
    hooks = json.loads((dev.home / ".claude/settings.json").read_text())["hooks"]
    dev.git.write({".claude/settings.json": json.dumps({"hooks": hooks})})
    assert copilot.ask("How is money kept?")[0].count(MONEY_FACT["fact"]) == 1
    # They do run, and Copilot understands their answer.
    dev.output("disconnect", "copilot")
    assert copilot.ask("How is money kept?")[0].count(MONEY_FACT["fact"]) == 1
