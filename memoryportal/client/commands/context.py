"""Show what an agent has in its window before it starts work in this checkout."""

import json
import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import yaml

from facts.instructions.files import PERSONAL
from facts.types import Json
from memoryportal.client.checkout import Checkout
from memoryportal.client.commands import CommandResult, add_annotations_option
from memoryportal.client.instructions import annotate_stale, stale_instructions, stale_line
from memoryportal.client.recall import RemoteRecall
from memoryportal.client.sessions.triggers import copilot_sessions
from memoryportal.client.terminal import one_line
from memoryportal.client.workspace import Workspace
from memoryportal.protocol.window.breakdown import DEFAULT_WINDOW, LABELS, breakdown, tidy_path
from policies.errors import Invalid
from policies.globs import matcher

COPILOT_FIGURES = {
    "system": "systemTokens",
    "tools": "toolDefinitionsTokens",
    "conversation": "conversationTokens",
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--path", default="", help="the file or folder to work on")
    parser.add_argument(
        "--window", type=int, default=DEFAULT_WINDOW, help="in tokens (%(default)s)"
    )
    parser.add_argument(
        "--check",
        action="store_true",
        help="instead, list what the instruction files name that is gone; exits 1 if anything is",
    )
    add_annotations_option(parser)


def _check(options: Namespace) -> CommandResult:
    found = stale_instructions(Checkout.require(Path.cwd()))
    for stale in found if options.annotations and not options.json else ():
        annotate_stale("error", stale)
    lines = [one_line(stale_line(stale)) for stale in found]
    clean = "The instruction files name no path, make target or script that is gone."
    return CommandResult({"stale_instructions": found}, lines or [clean], int(bool(found)))


def run(options: Namespace) -> CommandResult:
    if options.check:
        return _check(options)
    workspace = Workspace.here(options.repo).following([options.path] if options.path else [])
    paths = workspace.tree_paths([options.path] if options.path else [])
    if options.path and not paths:
        raise Invalid("--path is outside this checkout. Name a file or folder in it.")
    route = f"/repos/{workspace.repository['full_name']}/context"
    path = tidy_path("".join(paths))
    reply = workspace.portal.get(route, path=path, window=options.window, transport="stdio")
    if workspace.checkout:
        # Packed but never reported as used, so no clock restarts.
        remote = RemoteRecall(workspace, {"paths": paths})
        personal = _personal_files(workspace.checkout.root, path, remote.reply["excluded_paths"])
        surface, window, tools = reply["surface"], reply["window"], reply["tools"]
        reply = breakdown(path, surface, window, remote.tree, remote.pack(), tools, personal)
        reply["notices"] = remote.reply["notices"]
        reply["copilot_session"] = _copilot_token_counts(workspace.checkout.root)
    return CommandResult(reply, _lines(reply))


def _personal_files(root: Path, path: str, excluded: list[str]) -> dict[str, bytes]:
    """The user's own instruction files at and above a path. The tree lacks those git ignores."""
    names = [
        (one / name).as_posix() for one in (Path(path), *Path(path).parents) for name in PERSONAL
    ]
    present = (name for name in names if (root / name).is_file() and not matcher(excluded)(name))
    return {name: (root / name).read_bytes() for name in present}


def _lines(reply: Json) -> Iterator[str]:
    def row(label: str, tokens: int | None) -> str:
        figure = "unknown" if tokens is None else f"{tokens:,}"
        share = "" if tokens is None else f"{tokens / reply['window']:.1%}"
        return f"{figure:>11} {share:>6}  {one_line(label)}"

    yield f"Estimated tokens of a window of {reply['window']:,}, on the surface {reply['surface']}"
    for name, tokens in reply["tokens"].items():
        yield row(LABELS[name], tokens)
        if name == "instructions":
            yield from (row(f"- {one['path']}", one["tokens"]) for one in reply["instructions"])
    yield row("Free, at most", reply["free"])
    yield row("Where agents compact", reply["compacts_at"])
    yield from (row(label, None) for label in reply["unknown"])
    if reported := reply.get("copilot_session"):
        yield "As the last Copilot session here reported (it includes some of the above)"
        yield from (row(name.capitalize(), tokens) for name, tokens in reported.items())
    for server in reply["mcp_servers"]:
        yield f"MCP server {server['name']} ({server['target'] or 'hidden'}) in {server['path']}"
    yield from (one_line(f"{one['path']}: {one['detail']}") for one in reply["problems"])
    yield from (f"{notice['detail']} {notice['fix_url']}" for notice in reply["notices"])


def _copilot_token_counts(root: Path) -> dict[str, int] | None:
    """What Copilot CLI last reported of its window in this checkout. It stays on this machine."""
    logs = sorted(copilot_sessions().glob("*/events.jsonl"), key=os.path.getmtime, reverse=True)
    for log in logs:
        with suppress(OSError, ValueError, yaml.YAMLError):
            if _ran_in(log.parent, root) and (reports := list(_reports(log))):
                return reports[-1]
    return None


def _ran_in(session: Path, root: Path) -> bool:
    match yaml.load((session / "workspace.yaml").read_bytes(), yaml.BaseLoader):
        case {"git_root": str(folder)}:
            return Path(folder).resolve() == root.resolve()
    return False


def _reports(log: Path) -> Iterator[dict[str, int]]:
    with log.open("rb") as lines:
        for line in lines:
            with suppress(ValueError, LookupError, TypeError):
                event = json.loads(line) if b'"session.shutdown"' in line else None
                if event and event["type"] == "session.shutdown":
                    yield {name: int(event["data"][key]) for name, key in COPILOT_FIGURES.items()}
