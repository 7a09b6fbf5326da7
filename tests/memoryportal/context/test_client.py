"""The client against a real portal, whose own worker builds the index."""

import json
import time

from tests.memoryportal.client.fixtures import dev, founder, team  # noqa: F401
from tests.memoryportal.client.test_stdio import serving
from tests.portal import PATIENCE


def test_the_command_measures_the_working_tree(dev, team):  # noqa: F811
    id = dev.remember()
    used_at = team.fact(id)["last_used_at"]
    dev.git.write({"billing/AGENTS.md": "Ask finance.\n"})
    session = dev.home / ".copilot/session-state/one"
    session.mkdir(parents=True)
    (session / "workspace.yaml").write_text(f"id: one\ngit_root: {dev.git.path}\n")
    figures = {"systemTokens": 5100, "toolDefinitionsTokens": 7200, "conversationTokens": 300}
    event = json.dumps({"type": "session.shutdown", "data": figures})
    (session / "events.jsonl").write_text(f"{event}\n{event[:40]}")

    reply = dev.json("context", "--path", "money.py", cwd=dev.git.path / "billing")
    assert [(one["path"], one["tokens"]) for one in reply["instructions"]] == [
        ("billing/AGENTS.md", 5)
    ]
    assert reply["tokens"]["facts"] > 0
    assert reply["copilot_session"] == {"system": 5100, "tools": 7200, "conversation": 300}
    assert team.fact(id)["last_used_at"] == used_at
    shown = " ".join(dev.output("context").split())
    assert "102,400 80.0% Where agents compact" in shown
    assert "5,100 4.0% System" in shown


def test_the_worker_builds_the_index_and_the_stdio_server_searches_it(dev, team):  # noqa: F811
    team.mirror(dev.git.path)
    team.call("PATCH", f"/repos/{team.repo}/policy", index=True)
    deadline = time.monotonic() + 3 * PATIENCE
    while team.call("GET", f"/repos/{team.repo}/index")["state"] != "ready":
        assert time.monotonic() < deadline
        time.sleep(0.5)
    with serving(dev) as session:
        results = session.call("search_code", query="whole cents", limit="1")["results"]
        assert [result["path"] for result in results] == ["billing/money.py"]
        assert "query" in session.failure("search_code")
