"""Uploads from Copilot's session folders. They are only read, and their events.jsonl never."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import yaml

from facts.decoding import file_text
from facts.types import Json
from memoryportal.client.sessions import save
from memoryportal.client.sessions.summaries import Summary, UnreadableSummary, from_copilot
from memoryportal.client.sessions.triggers import checkpoint_files
from memoryportal.client.workspace import Workspace
from memoryportal.protocol import session_limits
from policies.errors import Conflict, Forbidden, Invalid, NotFound, TooLarge

_INDEX_ROW = re.compile(r"(?m)^\| *\d+ *\| (.*) \| (\S+) \|$")


class CopilotSession:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # Each is {"file", "detail"}.
        self.skipped: list[Json] = []

    @property
    def titles(self) -> dict[str, str]:
        """Checkpoint titles by file name, from index.md. Copilot adds each once it is written."""
        with suppress(UnreadableSummary):
            rows = _INDEX_ROW.findall(_text(self.folder / "checkpoints" / "index.md"))
            return {name: title.strip() for title, name in rows}
        return {}

    @cached_property
    def settings(self) -> dict[str, str]:
        """The string values of workspace.yaml, such as `cwd` and `branch`."""
        file = self.folder / "workspace.yaml"
        try:
            found = yaml.load(self._optional(file) or "{}", yaml.BaseLoader)
            return {name: value for name, value in found.items() if isinstance(value, str)}
        except (yaml.YAMLError, AttributeError, RecursionError, ValueError, OverflowError):
            self.skip(file, "it is not a YAML mapping, so the session's repository is unknown")
            return {}

    def upload(self, workspace: Workspace, *, by_hook: bool = False, after: int = 0) -> list[Json]:
        """Save the checkpoints past the first `after`, oldest first. Returns the replies."""
        replies, summaries = [], list(self._summaries(after, allow_untagged=by_hook))
        for file, summary in summaries:
            if file == summaries[-1][0] and (plan := self._optional(self.folder / "plan.md")):
                summary.fields["plan"] = plan
            try:
                saved = save.save_summary(workspace, self.folder.name, summary, by_hook=by_hook)
            except (Invalid, TooLarge) as refusal:
                self.skip(file, refusal.detail)
            else:
                replies.append(saved)
        return replies

    def skip(self, file: Path, detail: object) -> None:
        self.skipped.append({"file": str(file), "detail": str(detail)})

    def _summaries(self, after: int, *, allow_untagged: bool) -> Iterator[tuple[Path, Summary]]:
        titles, written_at = self.titles, 1.0
        for file in checkpoint_files(self.folder)[after:]:
            try:
                if not (named := re.fullmatch(r"\d+-(.*)\.md", file.name)):
                    raise UnreadableSummary(
                        "it is not named like a checkpoint, such as 001-title.md"
                    )
                text = _text(file)
                # Copying a folder can shuffle the times, but not the numbers.
                written_at = max(written_at, file.stat().st_mtime)
                summary = from_copilot(text, written_at, allow_untagged=allow_untagged)
            except UnreadableSummary as fault:
                self.skip(file, fault)
            else:
                summary.fields["title"] = titles.get(file.name) or named[1].replace("-", " ")
                summary.fields["ref"] = self.settings.get("branch", "")
                yield file, summary

    def _optional(self, file: Path) -> str:
        try:
            return _text(file) if file.exists() else ""
        except UnreadableSummary as fault:
            self.skip(file, fault)
            return ""


def _text(file: Path) -> str:
    try:
        if file.is_symlink() or not file.is_file():
            raise UnreadableSummary("it is not a regular file")
        if file.stat().st_size > session_limits.SESSION_BYTES:
            raise UnreadableSummary("it is over the limit of 1 MB")
        text = file_text(file.read_bytes())
    except OSError as error:
        raise UnreadableSummary(f"it cannot be read ({error.strerror})") from None
    if text is None:
        raise UnreadableSummary("it is not text")
    return text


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
