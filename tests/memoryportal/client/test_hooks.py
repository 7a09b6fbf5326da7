import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from memoryportal.client.hooks.briefing import FACT_ADVICE, PREFERENCE_ADVICE
from memoryportal.client.hooks.events import Event, event_named
from memoryportal.client.hooks.files import EDITED_HEADING
from memoryportal.client.hooks.recall import QUESTIONS_HEADING
from tests.memoryportal.client.stand_ins import pointing_at, stand_in
from tests.shop import MONEY_FACT, VERSION_FACT

MONEY, VERSION = MONEY_FACT["fact"], VERSION_FACT["fact"]
PATCH = "*** Begin Patch\n*** Update File: a b.py\n*** Move to: c.py\n*** End Patch"


def after_edit(dev, path):
    return dev.hook("post-tool", tool_name="Edit", tool_input={"file_path": path})


def test_a_session_is_briefed_once_and_again_after_compaction(dev, team):
    id = dev.remember()
    briefing = dev.hook("session-start", source="startup")
    assert all(text in briefing for text in (MONEY, FACT_ADVICE, PREFERENCE_ADVICE))
    assert dev.hook("SessionStart", source="resume") == ""
    assert dev.hook("prompt", prompt="Are amounts floats or cents?") == ""
    assert dev.hook("session-start", source="compact") == briefing
    assert dev.hook("session-start", session_id="two") == briefing
    assert team.fact(id)["uses"] == [{"surface": "cli", "agent": "claude", "count": 3}]
    kept = "".join(file.read_text() for file in (dev.home / ".local/state").rglob("*.*"))
    assert f"[{id}]" in kept
    assert "cents" not in kept


def test_a_prompt_brings_what_matches_and_compaction_brings_it_back(dev, team):
    dev.remember()
    team.store_many(dev, 40, padding="注" * 200)
    briefing = dev.hook("session-start")
    assert MONEY not in briefing
    assert "more facts are stored" in briefing
    assert dev.hook("prompt", prompt="Write a poem about the sea.") == ""
    matched = dev.hook("prompt", prompt="Are amounts floats or cents?" + " " * 20_000 + "\0")
    assert MONEY in matched
    assert matched.count("\n- ") == 1

    dev.hook("preCompact", "copilot")
    again = dev.hook("userPromptSubmitted", "copilot", prompt="Which rule applies? See rules.py.")
    assert MONEY in again
    assert "Rule " in again
    assert len(again.encode()) < 9_000


def test_copilot_is_briefed_by_the_first_tool_call_after_compaction(dev):
    dev.remember()
    briefing = dev.hook("sessionStart", "copilot")
    assert dev.hook("postToolUse", "copilot", toolName="bash") == ""
    assert dev.hook("preCompact", "copilot") == ""
    assert dev.hook("postToolUse", "copilot", toolName="bash") == briefing != ""


@pytest.mark.parametrize("source", ["startup", "compact"])
def test_two_configurations_that_fire_together_are_answered_once(dev, source):
    dev.remember()
    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(lambda _: dev.hook("session-start", source=source), range(2)))
    assert sorted(MONEY in answer for answer in answers) == [False, True]


def test_a_changed_fact_is_only_hinted_at_until_it_bears_on_the_task(dev):
    id = dev.remember(VERSION_FACT)
    dev.edit("docs/api.md", "v2.1.4", "v2.2.0")
    briefing = dev.hook("session-start")
    assert f"changed: facts {id}." in briefing
    assert VERSION not in briefing
    assert dev.hook("prompt", prompt="Write a poem about the sea.") == ""
    asked = dev.hook("prompt", prompt="Must the API version match?")
    assert asked.index(QUESTIONS_HEADING) < asked.index(VERSION)
    assert re.search(r"- .*v2\.1\.4.*\n +\+ .*v2\.2\.0", asked)
    assert dev.hook("prompt", prompt="Must the API version match?") == ""


def test_an_edit_reports_only_what_this_session_changed(dev):
    dev.remember(VERSION_FACT)
    dev.edit("docs/api.md", "v2.1.4", "v2.2.0")
    dev.hook("session-start")
    dev.git.write({"docs/api.md": (dev.git.path / "docs/api.md").read_text() + "\nMore.\n"})
    assert after_edit(dev, "Makefile") == after_edit(dev, "docs/api.md") == ""

    dev.edit("docs/api.md", "v2.2.0", "v2.3.0")
    told = after_edit(dev, "docs/api.md")
    assert EDITED_HEADING in told
    assert f"{VERSION} (changed: docs/api.md:3; not changed: sdk/constants.ts:2, server" in told
    assert after_edit(dev, "docs/api.md") == ""


def test_an_edit_elsewhere_in_a_cited_file_brings_the_fact_and_its_loss_is_told(dev):
    id = dev.remember()
    dev.edit("billing/money.py", "// 5", "// 4")
    assert MONEY in after_edit(dev, str(dev.git.path / "billing/money.py"))
    assert after_edit(dev, "billing/money.py") == ""
    dev.git.write({"billing/money.py": "pass\n"})
    assert f"[{id}] Its cited code is gone." in after_edit(dev, "billing/money.py")


def test_a_change_of_policy_holds_inside_a_session(dev, team):
    dev.remember()
    team.call("PATCH", "/user/policy", memory="disabled")
    assert dev.hook("session-start") == after_edit(dev, "billing/money.py") == ""
    team.call("PATCH", "/user/policy", memory="read_only")
    told = dev.hook("prompt", prompt="Hello.")
    assert MONEY in told
    assert "store_memory" not in told


def test_a_refused_token_is_shown_to_the_user_and_not_the_model(dev):
    done = dev.run("hook", "--agent=claude", "session-start", env={"MEMORYPORTAL_TOKEN": "old"})
    assert list(json.loads(done.stdout)) == ["systemMessage"]


def test_a_whole_run_imports_no_django_nor_any_other_library(dev):
    dev.remember()
    done = dev.run(
        "hook", "--agent", "codex", "session-start", env={"PYTHONPROFILEIMPORTTIME": "1"}
    )
    assert MONEY in done.stdout
    imported = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert "facts" in imported
    assert not imported & {"django", "httpx", "mcp", "numpy", "rapidfuzz", "kingfisher_sdk"}
    assert "dataclasses" not in imported


def hang(request):
    request.server.closing.wait()


def drip(request):
    request.reply(200, b"")
    while not request.server.closing.wait(0.05):
        request.wfile.write(b" ")


@pytest.mark.parametrize("answer", [hang, drip])
def test_it_gives_up_on_a_server_that_never_finishes(machine, answer):
    del machine.env["MEMORYPORTAL_HOOK_SECONDS"]
    with stand_in(answer) as server:
        done = machine.run("hook", "session-start", env=pointing_at(server.url))
    assert (done.returncode, done.stdout) == (0, "")
    assert "Gave up waiting" in done.stderr


@pytest.mark.parametrize("reply", [(500, b""), (200, {})])
def test_it_fails_open_on_a_broken_reply(machine, reply):
    with stand_in(lambda request: request.reply(*reply)) as server:
        options = {"stdin": '{"session_id": "s"}', "env": pointing_at(server.url)}
        done = machine.run("hook", "--agent", "codex", "prompt", **options)
    assert (done.returncode, list(json.loads(done.stdout))) == (0, ["systemMessage"])
    headers = server.requests[0].headers
    assert (headers["X-Memory-Agent"], headers["X-Memory-Session"]) == ("codex", "s")


@pytest.mark.parametrize(
    ("arguments", "stdin"),
    [([], ""), (["--agent"], ""), (["nonsense"], "{}"), (["prompt"], "{"), (["prompt"], "[1]")],
)
def test_it_fails_open_on_bad_input_and_without_a_login(machine, arguments, stdin):
    done = machine.run("hook", *arguments, stdin=stdin)
    assert (done.returncode, done.stdout) == (0, "")
    assert done.stderr.startswith("memoryportal hook: ")


@pytest.mark.parametrize(
    ("payload", "paths"),
    [
        ({"toolName": "edit", "toolArgs": '{"path": "a.py"}'}, ["a.py"]),
        ({"toolName": "view", "toolArgs": {"path": "a.py"}}, []),
        ({"toolName": "apply_patch", "toolArgs": PATCH}, ["a b.py", "c.py"]),
        ({"tool_name": "Bash", "tool_input": {"command": f"x <<E\n{PATCH}"}}, ["a b.py", "c.py"]),
        ({"tool_name": "write_file", "tool_input": {"file_path": "a.py"}}, ["a.py"]),
    ],
)
def test_edited_paths(payload, paths):
    assert Event("copilot", "post-tool", payload).edited_paths == paths


def test_each_agent_gets_its_own_form():
    assert Event("cursor", "session-start", {}).answer("x") == {"additional_context": "x"}
    nested = Event("gemini", event_named("BeforeAgent"), {}).answer("x")
    assert nested == {
        "hookSpecificOutput": {"hookEventName": "BeforeAgent", "additionalContext": "x"}
    }
