"""The agents that `connect` sets up, in the user's own configuration and never a repository's."""

import os
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memoryportal.client import Json
from memoryportal.client.connect import entries
from memoryportal.client.connect.documents import Document, Table
from memoryportal.client.connect.entries import SERVER, Program
from policies.errors import Refusal

CLAUDE_PERMISSION = f"mcp__{SERVER}"


@dataclass(frozen=True)
class Agent:
    name: str
    title: str
    # The variable that moves its folder, and two files in that folder.
    home_variable: str
    hooks_file: str
    servers_file: str
    note: str
    servers_key: str = "mcpServers"

    def edited(self, program: Program | None) -> list[Document]:
        """Its files, unsaved, with entries for this program, or with none."""
        hooks, servers = map(Document, self._paths())
        with _expecting_the_usual_shape(hooks):
            _set_hooks(hooks.content, entries.hooks(self.name, program) if program else {})
            if self.name == "copilot":
                _set_version(hooks.content)
            if self.name == "claude":
                _set_permission(hooks.content, bool(program))
        with _expecting_the_usual_shape(servers):
            entry = entries.server(self.name, program) if program else None
            _set_server(servers.content, self.servers_key, entry)
        return [hooks, servers]

    def is_connected(self) -> bool:
        with suppress(Refusal, OSError):
            hooks, servers = self.edited(None)
            return hooks.is_changed and (servers.is_changed or self.has_remote_server())
        return False

    def has_remote_server(self) -> bool:
        """Whether the user has an entry of our name that runs no program. It is left alone."""
        entry = Document(self._paths()[1]).content.get(self.servers_key, {}).get(SERVER)
        return bool(entry) and "command" not in entry

    def _paths(self) -> tuple[Path, Path]:
        moved = os.environ.get(self.home_variable)
        folder = Path(moved).expanduser() if moved else Path.home() / f".{self.name}"
        is_beside = self.name == "claude" and not moved
        return folder / self.hooks_file, (Path.home() if is_beside else folder) / self.servers_file


AGENTS = {
    agent.name: agent
    for agent in (
        Agent(
            "copilot",
            "Copilot CLI",
            "COPILOT_HOME",
            "hooks/memoryportal.json",
            "mcp-config.json",
            f"Copilot asks before it first stores. --allow-tool={SERVER} spares you that.",
        ),
        Agent(
            "claude",
            "Claude Code",
            "CLAUDE_CONFIG_DIR",
            "settings.json",
            ".claude.json",
            "Claude Code may then call the memory tools without asking.",
        ),
        Agent(
            "codex",
            "Codex",
            "CODEX_HOME",
            "hooks.json",
            "config.toml",
            "Codex skips new hooks until you trust them: start it, and run /hooks. "
            "It may call the memory tools without asking.",
            "mcp_servers",
        ),
    )
}


@contextmanager
def _expecting_the_usual_shape(document: Document) -> Iterator[None]:
    try:
        yield
    except (AttributeError, TypeError, ValueError):
        raise document.unusable("a section is not of the type that the agent documents") from None


def _set_hooks(settings: Table, wanted: dict[str, list[Json]]) -> None:
    hooks = settings.get("hooks", {})
    before = dict(hooks)
    for event in dict.fromkeys([*hooks, *wanted]):
        groups, ours = hooks.get(event, []), wanted.get(event, [])
        # An entry that is right stays in its place, by which Codex knows that it is trusted.
        kept = [rest for one in groups for rest in ([one] if one in ours else _others_in(one))]
        kept += [one for one in ours if one not in kept]
        if kept != list(groups):
            _put(hooks, event, kept)
    if hooks != before:
        _put(settings, "hooks", hooks)


def _others_in(group: Json) -> list[Json]:
    """The group without our hooks, if anything is left of it."""
    inner = group.get("hooks", [group])
    others = [hook for hook in inner if not entries.is_ours(hook)]
    if others == inner:
        return [group]
    return [group | {"hooks": others}] if others else []


def _set_version(settings: Table) -> None:
    _put(settings, "version", settings.get("version", 1) if "hooks" in settings else None)


def _set_permission(settings: Table, is_wanted: bool) -> None:
    permissions = settings.get("permissions", {})
    allowed = permissions.get("allow", [])
    if (CLAUDE_PERMISSION in allowed) != is_wanted:
        others = [rule for rule in allowed if rule != CLAUDE_PERMISSION]
        _put(permissions, "allow", others + [CLAUDE_PERMISSION] * is_wanted)
        _put(settings, "permissions", permissions)


def _set_server(settings: Table, key: str, entry: Json | None) -> None:
    servers = settings.get(key, {})
    existing = servers.get(SERVER)
    if entry is None:
        if existing is not None and "command" in existing:
            del servers[SERVER]
            if not servers:
                del settings[key]
    elif not existing:
        settings.setdefault(key, {SERVER: entry})[SERVER] = entry
    elif "command" in existing:
        # What the user has added to the entry or narrowed in it stays.
        for name, value in entry.items():
            if name in ("command", "args") or name not in existing:
                existing[name] = value


def _put(table: MutableMapping[str, Any], key: str, value: object) -> None:
    if value:
        table[key] = value
    else:
        table.pop(key, None)
