"""The background process that uploads compaction summaries, if the user has switched that on."""

import json
import sys
import time
from pathlib import Path

from facts.types import Json
from memoryportal.client.credentials import current_login
from memoryportal.client.files import replace_file, state_folder
from memoryportal.client.http import Connection
from memoryportal.client.sessions import save, summaries, triggers
from memoryportal.client.sessions.copilot import CopilotSession
from memoryportal.client.terminal import sanitize
from memoryportal.client.workspace import Workspace
from policies.errors import Conflict, Forbidden, Refusal

COMPACTION_SECONDS = 300
POLL_SECONDS = 0.3


def upload(job: Json) -> list[str]:
    """Run a job from `triggers`, and return its problems. They never quote a summary."""
    portal = Connection(current_login(), agent=job["agent"], session=job["id"])
    workspace = Workspace(portal, Path(job["cwd"]), job["repo"])
    if "summary" not in job:
        return _upload_files(workspace, job["id"], job.get("wait_past"))
    if _is_upload_on(portal):
        summary = summaries.from_claude(job["summary"], time.time())
        save.save_summary(workspace, job["id"], summary, by_hook=True)
    return []


def _is_upload_on(portal: Connection) -> bool:
    return bool(portal.get("/user/policy")["upload_sessions"])


def _upload_files(workspace: Workspace, id: str, wait_past: int | None) -> list[str]:
    folder, handled = triggers.copilot_sessions() / id, triggers.handled_count(id)
    if not _is_upload_on(workspace.portal):
        # What is written while uploading is off is not sent once it is on.
        written = len(triggers.checkpoint_files(folder)) if wait_past is None else wait_past + 1
        triggers.mark_handled(id, written)
        return []
    if wait_past is not None:
        handled = min(handled, wait_past)
        _wait_for_checkpoint(folder, wait_past)
    count, session = len(triggers.checkpoint_files(folder)), CopilotSession(folder)
    try:
        # Asked again, since the wait may have been long.
        if _is_upload_on(workspace.portal):
            session.upload(workspace, by_hook=True, after=handled)
    except (Conflict, Forbidden) as refusal:
        session.skip(folder, refusal.detail)
    triggers.mark_handled(id, count)
    return [f"Skipped {one['file']}: {one['detail']}" for one in session.skipped]


def _wait_for_checkpoint(folder: Path, known: int) -> None:
    deadline = time.monotonic() + COMPACTION_SECONDS
    while time.monotonic() < deadline and folder.is_dir():
        new = triggers.checkpoint_files(folder)[known:]
        if new and new[-1].name in CopilotSession(folder).titles:
            return
        time.sleep(POLL_SECONDS)


def main() -> None:
    """Run the job given on stdin. With no terminal, its problems are written to upload.log."""
    try:
        problems = upload(json.load(sys.stdin))
    except Refusal as refusal:
        problems = [refusal.detail]
    if problems:
        lines = (f"{time.strftime('%F %T')} {sanitize(problem)}\n" for problem in problems)
        replace_file(state_folder() / "upload.log", "".join(lines).encode())


if __name__ == "__main__":
    main()
