"""The server side of the MCP tools that list and ask spaces."""

from facts.types import Json
from memoryportal.mcp import registry
from memoryportal.protocol import space_tools
from memoryportal.protocol.space_tools import LISTED_TO_AGENT
from memoryportal.spaces import access
from memoryportal.spaces.api.serializers import SpaceQuestion
from memoryportal.spaces.asking import ask
from memoryportal.spaces.presenting import SpaceSerializer
from policies.actors import Actor


def register_tools() -> None:
    registry.register(registry.ServerTool(space_tools.LIST, _list, _has_any))
    registry.register(registry.ServerTool(space_tools.ASK, _ask, _has_any))


def _has_any(actor: Actor) -> bool:
    return access.spaces(actor).exists()


def _list(actor: Actor, arguments: Json) -> Json:
    newest = access.spaces(actor).order_by("-pk")[: LISTED_TO_AGENT + 1]
    return space_tools.list_reply(map(SpaceSerializer.of, newest))


def _ask(actor: Actor, arguments: Json) -> Json:
    space = access.get_space(actor, arguments["id"])
    return space_tools.ask_reply(ask(actor, space, **SpaceQuestion.read(arguments)))
