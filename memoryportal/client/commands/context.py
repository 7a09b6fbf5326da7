"""Show what an agent has in its window before it starts work in this checkout."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from facts.instructions.files import PERSONAL
from facts.types import Json
from memoryportal.client.checkout import Checkout
from memoryportal.client.commands import CommandResult
from memoryportal.client.copilot_tokens import last_token_counts
from memoryportal.client.instructions import annotate_stale, stale_instructions, stale_line
from memoryportal.client.recall import RemoteRecall
from memoryportal.client.terminal import add_annotations_option, one_line
from memoryportal.client.workspace import Workspace
from memoryportal.protocol.window.breakdown import (
    DEFAULT_WINDOW,
    LABELS,
    BreakdownOptions,
    breakdown,
    tidy_path,
)
from policies.errors import Invalid
from policies.globs import matcher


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
        setting = BreakdownOptions(path, reply["surface"], reply["window"])
        personal = _personal_files(workspace.checkout.root, path, remote.reply["excluded_paths"])
        reply = breakdown(setting, remote.tree, remote.pack(), reply["tools"], personal) | {
            "notices": remote.reply["notices"],
            "copilot_session": last_token_counts(workspace.checkout.root),
        }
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
