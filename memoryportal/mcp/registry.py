"""What each tool does on the server. Apps register tools of their own when they are ready."""

from collections.abc import Callable
from dataclasses import dataclass

from facts.api import operations
from facts.types import Json
from memoryportal.protocol import tools
from memoryportal.protocol.tools import Tool
from memoryportal.protocol.voting import vote_on_each
from policies.actors import Actor
from policies.errors import Invalid


@dataclass(frozen=True)
class ServerTool:
    tool: Tool
    run: Callable[[Actor, Json], Json]
    # A tool that this caller has no use for is left out of their list, to spare their context.
    is_offered: Callable[[Actor], bool] = lambda actor: True


REGISTERED: dict[str, ServerTool] = {}


def register(server_tool: ServerTool) -> None:
    REGISTERED[server_tool.tool.name] = server_tool


def offered_to(actor: Actor) -> list[Tool]:
    return [one.tool for one in REGISTERED.values() if one.is_offered(actor)]


def _recall(actor: Actor, arguments: Json) -> Json:
    return operations.recall_memories(actor, tools.recall_question(arguments))


def _store(actor: Actor, arguments: Json) -> Json:
    if arguments["scope"] == "user":
        return operations.store_preference(actor, arguments)
    if "repo" not in arguments:
        raise Invalid('repo: name the repository as "organization/name".', field="repo")
    return operations.store_fact(actor, arguments["repo"], arguments)


def _vote(actor: Actor, arguments: Json) -> Json:
    return vote_on_each(arguments, lambda one: operations.vote(actor, one["id"], one))


def _review(actor: Actor, arguments: Json) -> Json:
    return operations.review_change(actor, arguments["repo"], arguments)


register(ServerTool(tools.RECALL, _recall))
register(ServerTool(tools.STORE, _store))
register(ServerTool(tools.VOTE, _vote))
register(ServerTool(tools.REVIEW, _review))
