"""Saves checkpoints to the portal. Secrets are redacted first, and files are sent as digests."""

import re
from contextlib import suppress
from datetime import UTC, datetime

from facts.citations import WorkingTree
from facts.types import Json
from memoryportal.client.sessions.summaries import Summary
from memoryportal.client.workspace import Workspace
from memoryportal.protocol import session_limits
from memoryportal.protocol.digests import digests_in
from memoryportal.protocol.redaction import redacted, require_no_secret
from policies.globs import Matcher, matcher

_PATH_LIKE = re.compile(r"[\w./@+-]+")
_QUOTED = re.compile(r"`([^`\n]+)`")


def exclusion_matcher(workspace: Workspace) -> Matcher:
    return matcher(workspace.repository["excluded_paths"] if workspace.repo_if_known else ())


def working_tree(workspace: Workspace) -> WorkingTree | None:
    checkout = workspace.checkout
    return WorkingTree(checkout.root, exclusion_matcher(workspace)) if checkout else None


def save_checkpoint(workspace: Workspace, fields: Json) -> Json:
    """Save a checkpoint with its files' current digests. `fields` may name the session's `id`."""
    checkpoint = {name: value for name, value in fields.items() if name != "id"}
    checkpoint["files"] = workspace.tree_paths(map(str, fields.get("files", ())))
    if workspace.checkout:
        checkpoint["ref"] = workspace.checkout.git("branch", "--show-current").strip()
    checkpoint = redacted(checkpoint)
    if tree := working_tree(workspace):
        checkpoint["digests"] = digests_in(tree, checkpoint["files"])
    return _send(workspace, fields.get("id", ""), checkpoint)


def save_summary(workspace: Workspace, id: str, summary: Summary, *, by_hook: bool) -> Json:
    """Save an agent's compaction summary as a checkpoint, with the local files that it names."""
    checkpoint: Json = redacted(summary.fields)
    checkpoint["title"] = checkpoint.get("title", "")[: session_limits.TITLE_LENGTH]
    written_at = datetime.fromtimestamp(summary.written_at, UTC).isoformat()
    checkpoint |= {"created_at": written_at, "by_hook": by_hook}
    if tree := working_tree(workspace):
        files = redacted(_named_files(tree, summary.about_files))
        # A file modified after the summary gets no digest: its content at that time is unknown.
        untouched = [path for path in files if _is_older(tree, path, summary.written_at)]
        checkpoint |= {"files": files, "digests": digests_in(tree, untouched)}
    return _send(workspace, id, checkpoint)


def _send(workspace: Workspace, id: str, checkpoint: Json) -> Json:
    if id:
        require_no_secret(session_limits.checked_id(id))
    opening = {"id": id, "repo": workspace.repo_if_known, "by_hook": checkpoint.get("by_hook")}
    session = workspace.portal.post("/sessions", opening)
    if (session["repo"] or "") != opening["repo"]:
        # The session belongs to another repository, so digests of this checkout say nothing.
        checkpoint["digests"] = {}
    return workspace.portal.post(f"/sessions/{session['id']}/checkpoints", checkpoint)


def _named_files(tree: WorkingTree, text: str) -> list[str]:
    known = set(tree.paths())
    words = [*_QUOTED.findall(text), *(word.rstrip(".") for word in _PATH_LIKE.findall(text))]
    paths = (word.removeprefix(f"{tree.root}/").removeprefix("./") for word in words)
    return list(dict.fromkeys(path for path in paths if path in known))[: session_limits.FILES]


def _is_older(tree: WorkingTree, path: str, moment: float) -> bool:
    with suppress(OSError):
        return (tree.root / path).stat().st_mtime <= moment
    return False
