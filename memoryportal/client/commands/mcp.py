"""Serve the memory tools over stdio, checked against the working tree that it starts in."""

from argparse import SUPPRESS, ArgumentParser, Namespace
from pathlib import Path

from memoryportal.client.commands import CommandResult
from memoryportal.client.mcp_stdio import serve_stdio


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--agent", default="", help="the name under which its work is recorded")
    parser.add_argument("--batch", default="", help=SUPPRESS)
    parser.add_argument("--batch-limit", type=int, help=SUPPRESS)
    # Given to an agent that works in a copy of this checkout, without its excluded files.
    parser.add_argument("--checkout", type=Path, help=SUPPRESS)


def run(options: Namespace) -> CommandResult:
    # `learn --agent` gives these, so that all that its agent stores waits as one batch.
    batch = {"batch": options.batch, "batch_limit": options.batch_limit} if options.batch else {}
    serve_stdio(options.repo, options.agent, batch, options.checkout)
    return CommandResult(None)
