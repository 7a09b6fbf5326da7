"""The server side of the MCP tools that save and resume sessions."""

from facts.types import Json
from memoryportal.history.api import inputs, operations
from memoryportal.mcp.registry import ServerTool, register
from memoryportal.protocol import session_tools
from policies.actors import Actor
from policies.effective_policy import EffectivePolicy
from policies.vocabulary import Kind


def register_tools() -> None:
    register(ServerTool(session_tools.SAVE, _save, lambda actor: _is_allowed(actor, write=True)))
    register(
        ServerTool(session_tools.RESUME, _resume, lambda actor: _is_allowed(actor, write=False))
    )


def _is_allowed(actor: Actor, *, write: bool) -> bool:
    return EffectivePolicy.of(actor).verdict(Kind.SESSIONS, write=write).allowed


def _save(actor: Actor, arguments: Json) -> Json:
    draft = operations.read_draft(actor, arguments)
    session, _ = operations.open_session(actor, arguments)
    return session_tools.trim_reply(
        session_tools.SAVE, operations.save_checkpoint(actor, session.key, draft)
    )


def _resume(actor: Actor, arguments: Json) -> Json:
    id = arguments.get("id") or _latest(actor, arguments.get("repo", ""))
    return session_tools.trim_reply(
        session_tools.RESUME, operations.resume_session(actor, id, arguments)
    )


def _latest(actor: Actor, repo: str) -> str:
    asked = inputs.SessionsQuery.read({"repo": repo, "resumable": True})
    if repo and (session := operations.find_sessions(actor, asked).first()):
        return session.key
    raise session_tools.nothing_to_resume()
