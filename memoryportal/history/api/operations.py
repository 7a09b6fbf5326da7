"""The session tools of MCP, and what REST shares with them: validate, call the action, reply."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from django.db.models import Q, QuerySet

from facts.delivery.text import estimate_tokens
from facts.types import Json
from memoryportal.history import access, presenting, search
from memoryportal.history.actions import resuming, saving
from memoryportal.history.api import inputs
from memoryportal.history.drafts import CheckpointDraft
from memoryportal.history.models import Session
from memoryportal.history.resume_prompt import resume_text
from memoryportal.mcp.registry import ServerTool, register
from memoryportal.protocol import session_tools
from policies.access import get_repository
from policies.actors import Actor
from policies.effective_policy import EffectivePolicy
from policies.errors import Forbidden, NotFound
from policies.vocabulary import Kind, Right


def find_sessions(actor: Actor, asked: Mapping[str, Any]) -> QuerySet[Session]:
    sessions = access.own_sessions(actor)
    if name := asked["repo"]:
        sessions = sessions.filter(_of_repository(actor, name))
    if asked["resumable"]:
        sessions = sessions.filter(is_resumable=True, checkpoint_count__gt=0)
    sessions = search.active_between(sessions, asked.get("since"), asked.get("until"))
    return search.matching(sessions, actor.user, asked["q"]).defer("plan", "artifacts")


def open_session(actor: Actor, data: object) -> tuple[Session, bool]:
    asked = inputs.SessionInput.read(data)
    repository = get_repository(actor, asked["repo"], Right.READ_FACTS) if asked["repo"] else None
    return saving.open_session(
        actor=actor, id=asked["id"], repository=repository, by_hook=asked["by_hook"]
    )


def read_draft(actor: Actor, data: object) -> CheckpointDraft:
    return CheckpointDraft.of(inputs.SessionCheckpointInput.read(data), actor.agent)


def save_checkpoint(actor: Actor, id: str, draft: CheckpointDraft) -> Json:
    saved = saving.save_checkpoint(actor=actor, id=id, draft=draft)
    shown = presenting.SessionCheckpointSerializer.of(saved.checkpoint)
    named = f"checkpoint {saved.checkpoint.number} of session {id}"
    detail = f"Saved {named}." if saved.is_new else f"That is {named} already."
    if saved.is_new and len(shown["files"]) < len(draft.files):
        detail += " Files under content exclusion were left out."
    if not saved.session.is_resumable:
        detail += " It is history only. To resume one later, save it under an id of your choice."
    outcome = "created" if saved.is_new else "known"
    return shown | {"session": id, "outcome": outcome, "detail": detail}


def resume_session(actor: Actor, id: str, data: object) -> Json:
    asked = inputs.ResumeInput.read(data)
    resumed = resuming.resume_session(
        actor=actor, id=id, ref=asked["ref"], digests=asked.get("digests")
    )
    session, states = resumed.session, resumed.states
    summary = presenting.session_json(actor.user, session)
    checkpoint, prompt = None, {"text": "", "truncated": False}
    if resumed.checkpoint:
        checkpoint = presenting.SessionCheckpointSerializer.of(resumed.checkpoint)
        attached = {"id": id, "plan": session.plan, "artifacts": session.shown_artifacts}
        prompt = resume_text(attached, checkpoint, states, asked["budget"])
    return summary | {
        **prompt,
        "tokens": estimate_tokens(str(prompt["text"])),
        "checkpoint": checkpoint,
        "files": states,
        "changed_files": [path for path in states if states[path] in ("changed", "missing")],
        "commit": resumed.commit,
    }


def _of_repository(actor: Actor, name: str) -> Q:
    """Filter by repository, or by the stored name if the actor can no longer read it."""
    try:
        return Q(repository=get_repository(actor, name, Right.READ_FACTS))
    except (Forbidden, NotFound):
        named = Q(repository_name__iexact=name)
        if not access.own_sessions(actor).filter(named).exists():
            raise
        return named


def register_tools() -> None:
    register(ServerTool(session_tools.SAVE, _save, partial(_is_allowed, write=True)))
    register(ServerTool(session_tools.RESUME, _resume, partial(_is_allowed, write=False)))


def _is_allowed(actor: Actor, *, write: bool) -> bool:
    return EffectivePolicy.of(actor).verdict(Kind.SESSIONS, write=write).allowed


def _save(actor: Actor, arguments: Json) -> Json:
    draft = read_draft(actor, arguments)
    session, _ = open_session(actor, arguments)
    return session_tools.trim_reply(session_tools.SAVE, save_checkpoint(actor, session.key, draft))


def _resume(actor: Actor, arguments: Json) -> Json:
    id = arguments.get("id") or _latest(actor, arguments.get("repo", ""))
    return session_tools.trim_reply(session_tools.RESUME, resume_session(actor, id, arguments))


def _latest(actor: Actor, repo: str) -> str:
    asked = inputs.SessionsQuery.read({"repo": repo, "resumable": True})
    if repo and (session := find_sessions(actor, asked).first()):
        return session.key
    raise session_tools.nothing_to_resume()
