"""A file for each agent session, with ids and hashes: never a memory's text, nor a prompt."""

import json
import os
import sys
import time
from collections.abc import Collection
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from facts.types import Json
from memoryportal.client.files import replace_file, state_folder

VERSION = 1
KEPT_SECONDS = 30 * 24 * 3600


class SessionState:
    """Loads one session's state, and locks it until `close` so that hooks never race."""

    def __init__(self, key: str, *, lock: bool = True) -> None:
        # Whether a briefing was tried, and whether one was given.
        self.is_started = self.is_briefed = False
        # The session's context was compacted, and no briefing has been tried since.
        self.is_lost = False
        # Ids shown as verified, in order; and those shown before the last compaction.
        self.delivered: list[int] = []
        self.earlier: list[int] = []
        # Doubtful facts: those mentioned by id only, and those shown in full.
        self.hinted: list[int] = []
        self.flagged: list[int] = []
        # When a new context last began, if nothing has happened since.
        self.restarted_at = 0.0
        # How well facts match the session's task, by id, and how many were asked about for it.
        self.scores: dict[str, float] = {}
        self.asked = 0
        # For each checkout that the session has been in, by its root: see `SessionCheckout`.
        self.checkouts: dict[str, Json] = {}
        # The agent's own folder, and the one that it last worked in, where tool calls then run.
        self.cwd = self.folder = ""
        # Hashed words of the commands that have failed since the last edit.
        self.failed: list[str] = []
        # What may be worth storing, and what the stop hook and the warnings have said already.
        self.lessons: list[str] = []
        self.reported: list[str] = []
        # After the portal has failed, reading a file does not try it again before this time.
        self.retry_at = 0.0
        self._path = _file(key) if key else None
        self._descriptor: int | None = None
        if self._path:
            with suppress(OSError, ValueError):
                self._descriptor = _lock(self._path) if lock else None
                saved = json.loads(self._path.read_bytes())
                if isinstance(saved, dict) and saved.get("version") == VERSION:
                    vars(self).update({name: saved[name] for name in self._fields() & saved.keys()})
        self._saved = self._encoded()

    def forget(self) -> None:
        """Reset what was shown, after the model's context was compacted or cleared."""
        self.earlier = self.delivered or self.earlier
        self.delivered, self.hinted, self.flagged = [], [], []
        self.is_briefed, self.is_lost = False, True
        self.reported = [one for one in self.reported if not one.startswith("advice:")]
        for checkout in self.checkouts.values():
            checkout.pop("is_briefed", None)
            checkout.update(opened=[], opened_in_part=[], is_briefed_in_part=False)

    def mark_delivered(self, ids: Collection[int]) -> None:
        self.delivered += [id for id in ids if id not in self.delivered]
        self.flagged = [id for id in self.flagged if id not in ids]

    def mark_flagged(self, ids: Collection[int]) -> None:
        """The model was told not to rely on these, so it hears of them again once they verify."""
        self.flagged += [id for id in ids if id not in self.flagged]
        self.delivered = [id for id in self.delivered if id not in ids]

    def is_news(self, report: str) -> bool:
        """True only the first time in a session."""
        is_new = report not in self.reported
        self.reported += [report] * is_new
        return is_new

    def close(self) -> None:
        self.save()
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def save(self) -> None:
        """Write the state if it changed. A failure is ignored: memories are then shown again."""
        if self._path and self._encoded() != self._saved:
            self._saved = self._encoded()
            with suppress(OSError):
                replace_file(self._path, self._saved)

    def _fields(self) -> set[str]:
        return {name for name in vars(self) if not name.startswith("_")}

    def _encoded(self) -> bytes:
        fields = {name: getattr(self, name) for name in sorted(self._fields())}
        return json.dumps({"version": VERSION, **fields}).encode()


def delete_old_state_files() -> None:
    """Delete the state files that have not been written for KEPT_SECONDS."""
    with suppress(OSError):
        for file in (*state_folder().glob("sessions/*"), *state_folder().glob("checks/*")):
            if file.stat().st_mtime < time.time() - KEPT_SECONDS:
                file.unlink()


def digest(value: object, length: int = 32) -> str:
    return sha256(ascii(value).encode()).hexdigest()[:length]


def _file(key: str) -> Path:
    return state_folder() / "sessions" / f"{digest(key)}.json"


def _lock(path: Path) -> int:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor = os.open(path.with_suffix(".lock"), os.O_CREAT | os.O_WRONLY, 0o600)
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(descriptor, msvcrt.LK_LOCK, 1)
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX)
    return descriptor
