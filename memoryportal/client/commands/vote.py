"""Confirm a memory, or mark it as wrong. Confirming a changed fact uploads its cited lines."""

from argparse import ArgumentParser, Namespace

from memoryportal.client.commands import FAILED, CommandResult
from memoryportal.client.store import vote
from memoryportal.client.workspace import Workspace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("ids", metavar="ID", type=int, nargs="+")
    parser.add_argument("direction", choices=("up", "down", "upvote", "downvote"))
    parser.add_argument("--reason", default="")


def run(options: Namespace) -> CommandResult:
    direction = options.direction.removesuffix("vote") + "vote"
    chosen = {"ids": options.ids} if len(options.ids) > 1 else {"id": options.ids[0]}
    fields = chosen | {"direction": direction, "reason": options.reason}
    reply = vote(Workspace.here(options.repo), fields)
    results = reply.get("results", [reply])
    is_partial = any(result.get("outcome") == "refused" for result in results)
    return CommandResult(
        reply, [result["detail"] for result in results], FAILED if is_partial else 0
    )
