"""One real agent compacts a session, and another takes it up elsewhere."""

import pytest

from tests.agents.drivers import DRIVERS
from tests.agents.model import Call
from tests.memoryportal.client.fixtures import ShopMachine
from tests.memoryportal.history.test_client import eventually, saved_sessions

GOAL = "Teach the walrus to count cents."
SUMMARIES = {
    "copilot": f"<overview>\n{GOAL}\n</overview>\n<important_files>\n- `billing/money.py`\n"
    "</important_files>\n<checkpoint_title>Counting</checkpoint_title>",
    "claude": f"<summary>\n1. Primary Request and Intent:\n  {GOAL}\n"
    "3. Files and Code Sections:\n  - billing/money.py\n</summary>",
}


@pytest.mark.parametrize(("first", "second"), [("copilot", "claude"), ("claude", "copilot")])
def test_a_compacted_session_is_resumed_in_another_clone_and_home(
    first, second, connected, team, model, agents_cache, tmp_path
):
    team.call("PATCH", "/user/policy", upload_sessions=True)
    compacting = connected(first)
    compacting.ask("A prompt that stays here.")
    compacting.compact(SUMMARIES[first])
    (session,) = eventually(lambda: saved_sessions(team))
    assert (session["id"], session["agent"]) == (compacting.session, first)
    assert "stays here" not in str(team.call("GET", f"/sessions/{session['id']}"))

    (tmp_path / "elsewhere").mkdir()
    elsewhere = team.log_in(ShopMachine(tmp_path / "elsewhere", team))
    elsewhere.edit("billing/money.py", "100", "1000")
    resuming = DRIVERS[second](elsewhere, model, agents_cache).connect()
    before, after = resuming.ask("Resume my last session.", Call("resume_session", {}))
    assert GOAL not in before
    assert GOAL in after
    assert "Files changed since: billing/money.py" in after
