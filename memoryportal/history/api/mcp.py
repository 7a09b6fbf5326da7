"""What the two session tools do on the server."""

from facts.delivery.checking import Json
from memoryportal.history import tools
from memoryportal.history.api import inputs, operations
from memoryportal.mcp.registry import ServerTool, register
from policies.actors import Actor
from policies.standing import Standing
from policies.vocabulary import Kind


def register_tools() -> None:
    register(ServerTool(tools.SAVE, _save, lambda actor: _is_allowed(actor, write=True)))
    register(ServerTool(tools.RESUME, _resume, lambda actor: _is_allowed(actor, write=False)))


def _is_allowed(actor: Actor, *, write: bool) -> bool:
    return Standing.of(actor).verdict(Kind.SESSIONS, write=write).allowed


def _save(actor: Actor, arguments: Json) -> Json:
    draft = operations.read_draft(actor, arguments)
    session, _ = operations.open_session(actor, arguments)
    return tools.for_model(tools.SAVE, operations.save_checkpoint(actor, session.key, draft))


def _resume(actor: Actor, arguments: Json) -> Json:
    id = arguments.get("id") or _latest(actor, arguments.get("repo", ""))
    return tools.for_model(tools.RESUME, operations.resume_session(actor, id, arguments))


def _latest(actor: Actor, repo: str) -> str:
    asked = inputs.SessionsQuery.read({"repo": repo, "resumable": True})
    if repo and (session := operations.find_sessions(actor, asked).first()):
        return session.key
    raise tools.nothing_to_resume()
