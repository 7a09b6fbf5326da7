"""Resuming a session, with its files compared against the working tree."""

from facts.types import Json
from memoryportal.client.sessions.save import working_tree
from memoryportal.client.workspace import Workspace
from memoryportal.protocol.digests import digests_in
from memoryportal.protocol.session_limits import checked_id
from memoryportal.protocol.session_tools import nothing_to_resume


def resume_session(workspace: Workspace, asked: Json) -> Json:
    """Resume session `id`, or this repository's latest. Outside its checkout the mirror is used."""
    route = f"/sessions/{checked_id(asked.get('id') or _latest(workspace))}"
    session, body = workspace.portal.get(route), {"budget": asked.get("budget")}
    is_here = (session["repo"] or "") == workspace.repo_if_known
    if is_here and session["checkpoints"] and (tree := working_tree(workspace)):
        body["digests"] = digests_in(tree, session["checkpoints"][-1]["files"])
    return workspace.portal.post(f"{route}/resume", body)


def _latest(workspace: Workspace) -> str:
    if repo := workspace.repo_if_known:
        found = workspace.portal.get("/sessions", repo=repo, resumable="true", per_page=1)
        if found["results"]:
            return str(found["results"][0]["id"])
    raise nothing_to_resume()
