"""What spaces add to the rest of the portal."""

from audit import sentences
from facts.delivery.checking import Json
from memoryportal.context.spaces import access, limits, roles, tools
from memoryportal.context.spaces.api.shapes import SpaceQuestion
from memoryportal.context.spaces.asking import ask
from memoryportal.context.spaces.holding import SpaceHolding
from memoryportal.context.spaces.presenting import space_json
from memoryportal.mcp import registry
from policies import holdings
from policies.actions.members import seat_lost
from policies.actors import Actor
from policies.models import User

HOLDERS = ("{user}", "the team {team}", "all members of {members_of}")
SENTENCES: dict[str, sentences.Wording] = {
    "space.create": "{actor} created space {id}",
    "space.update": "{actor} changed the {fields} of space {id}",
    "space.delete": "{actor} deleted space {id} with {count:source}",
    "space.share": tuple(
        f"{{actor}} shared space {{id}} with {x} as {{new[role]}}" for x in HOLDERS
    ),
    "space.unshare": tuple(f"{{actor}} stopped sharing space {{id}} with {x}" for x in HOLDERS),
    "space.add_source": "{actor} added source {source} ({kind}) to space {id}",
    "space.update_source": "{actor} edited source {source} ({kind}) of space {id}",
    "space.remove_source": "{actor} removed source {source} ({kind}) from space {id}",
}


def register_spaces() -> None:
    sentences.register(SENTENCES)
    holdings.register(SpaceHolding())
    seat_lost.connect(_drop_roles)
    registry.register(registry.ServerTool(tools.LIST, _list, _has_any))
    registry.register(registry.ServerTool(tools.ASK, _ask, _has_any))


def _has_any(actor: Actor) -> bool:
    return access.spaces(actor).exists()


def _list(actor: Actor, arguments: Json) -> Json:
    newest = access.spaces(actor).order_by("-pk")[: limits.LISTED_TO_AGENT + 1]
    return tools.listed(map(space_json, newest))


def _ask(actor: Actor, arguments: Json) -> Json:
    space = access.get_space(actor, arguments["id"])
    return tools.answered(ask(actor, space, **SpaceQuestion.read(arguments)))


def _drop_roles(user: User, **signal: object) -> None:
    roles.drop_unseated(user)
