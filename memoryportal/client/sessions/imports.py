"""Imports the checkpoints that Copilot has saved on this machine."""

from collections import Counter
from pathlib import Path

from facts.types import Json
from memoryportal.client.sessions.copilot import CopilotSession
from memoryportal.client.sessions.triggers import checkpoint_files
from memoryportal.client.workspace import Workspace
from policies.errors import Conflict, Forbidden, NotFound


def import_sessions(folder: Path, repo: str = "") -> Json:
    """Upload one session folder, or a folder of them, each to the repository where it ran."""
    if not folder.is_dir():
        raise NotFound(f"{folder} is not a folder. Name Copilot's session-state folder.")
    portal = Workspace.here(agent="copilot").portal
    candidates = [folder.resolve(), *sorted(folder.iterdir())]
    outcomes: Counter[str] = Counter()
    sessions, skipped = [], []
    for session in map(CopilotSession, filter(checkpoint_files, candidates)):
        ran_in = Path(session.settings.get("cwd") or session.folder)
        try:
            replies = session.upload(Workspace(portal, ran_in, repo))
        except (Conflict, Forbidden, NotFound) as refusal:
            # With sessions switched off, every other one would be refused too.
            if refusal.code == "memory_disabled":
                raise
            replies = []
            session.skip(session.folder, refusal.detail)
        outcomes.update(reply["outcome"] for reply in replies)
        sessions += [session.folder.name] if replies else []
        skipped += session.skipped
    counts = {name: outcomes[name] for name in ("created", "known")}
    return {"sessions": sessions, **counts, "skipped": skipped}
