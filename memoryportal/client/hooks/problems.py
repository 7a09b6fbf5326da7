"""Tells the person, once a session, why their agent gets no memory, and `status` what happened."""

import json
import time
from contextlib import suppress
from pathlib import Path

from facts.types import Json
from memoryportal.client.files import replace_file, state_folder
from memoryportal.client.hooks.call import HookCall
from policies.errors import Refusal

RETRY_SECONDS = 30
_SEE_STATUS = "`memoryportal status` says more."
_NO_MEMORY = "so this agent gets no memory"
_LINES = {
    "invalid_token": f"refused your token, {_NO_MEMORY}. Run `memoryportal login`.",
    "not_logged_in": f"has no login on this machine, {_NO_MEMORY}. Run `memoryportal login URL`.",
    "unreachable": f"cannot be reached, {_NO_MEMORY}. {_SEE_STATUS}",
    "timeout": f"did not answer in time, so this agent may lack memory. {_SEE_STATUS}",
    "slow": f"could not check its facts in time, so this agent may lack some. {_SEE_STATUS}",
    "wrong_client": "gives this agent no memory. {detail}",
    "unknown_remote": f"does not know this repository, so this agent gets no facts. {_SEE_STATUS}",
}
_OTHER_LINE = f"failed ({{code}}), {_NO_MEMORY}. {_SEE_STATUS}"


def note_refusal(call: HookCall, refusal: Refusal) -> None:
    call.problems.setdefault(refusal.code, refusal.detail)
    call.state.retry_at = time.time() + RETRY_SECONDS


def note_timeout(call: HookCall) -> None:
    """If the portal did answer, this machine was slow, and later hooks need not leave it alone."""
    call.outcome["is_cut_short"] = True
    if "repo" in call.outcome and not call.parts:
        call.problems.setdefault("slow", "")
    elif "repo" not in call.outcome:
        note_refusal(call, Refusal("The portal did not answer in time.", code="timeout"))


def line_for_person(call: HookCall) -> str:
    """Empty if all is well, or if this session has been told of the same kind of problem."""
    # Without a session's id, nothing records that it was said.
    if call.event.session or call.event.name == "session-start":
        for code, detail in list(call.problems.items()):
            kind = "repository" if code == "unknown_remote" else "portal"
            if call.state.is_news(f"problem:{kind}"):
                line = _LINES.get(code, _OTHER_LINE)
                return f"Memory Portal {line.format(code=code, detail=detail)}"
    return ""


def save_outcome(call: HookCall) -> None:
    """Record the result of a hook that asked the portal, or failed to."""
    if call.outcome or call.problems:
        event = {"at": time.time(), "agent": call.event.agent, "event": call.event.name}
        outcome = event | call.outcome | {"problems": call.problems}
        with suppress(OSError):
            replace_file(_outcome_file(), json.dumps(outcome).encode())


def last_outcome() -> Json | None:
    with suppress(OSError, ValueError):
        return dict(json.loads(_outcome_file().read_bytes()))
    return None


def describe_outcome(outcome: Json | None) -> str:
    if outcome is None:
        return "none has asked the portal yet."
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(outcome["at"]))
    results = [
        f"Memories told: {outcome.get('told', 0)}.",
        *filter(None, outcome["problems"].values()),
    ]
    if late := outcome.get("late"):
        results.append(f"Facts not checked in time: {late}.")
    if outcome.get("is_cut_short"):
        results.append("It reached its deadline. MEMORYPORTAL_HOOK_SECONDS allows more time.")
    where = f" in {outcome['repo']}" if outcome.get("repo") else ""
    return f"{outcome['agent']} {outcome['event']}{where}, {when}. {' '.join(results)}".strip()


def _outcome_file() -> Path:
    return state_folder() / "last-hook.json"
