"""Which spaces and sources an actor reaches. An outsider gets 404, a lesser role 403."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from django.db.models import Q, QuerySet

from memoryportal.context.models.spaces import Source, Space, SpaceRight
from memoryportal.context.spaces import roles
from policies import access, resolve
from policies.actors import Actor
from policies.errors import Forbidden, NotFound
from policies.globs import matcher
from policies.models import Organization, Repository
from policies.standing import Standing
from policies.vocabulary import Kind, Surface

_ID = re.compile("[0-9]{1,18}")
# In place of an id, it names all the sources that the actor cannot read.
HIDDEN = "hidden"


class Visible(NamedTuple):
    sources: list[Source]
    # Of the others, only their number is told.
    hidden: int


def spaces(actor: Actor) -> QuerySet[Space]:
    """A person's are theirs whatever the policy. An agent's are those that it may ask now."""
    found = _within_reach(actor)
    if not actor.is_agent:
        return found
    standing = Standing.of(actor)
    hosts = Organization.objects.select_related("enterprise").filter(pk__in=standing.granted)
    allowed = Q(organization__in=[host for host in hosts if not _objection(standing, host)])
    return found.filter(allowed if _objection(standing, None) else allowed | Q(organization=None))


def get_space(actor: Actor, id: object, right: SpaceRight = SpaceRight.READ) -> Space:
    space = _within_reach(actor).filter(pk=str(id)).first() if _ID.fullmatch(str(id)) else None
    if space is None:
        raise NotFound("No such space, or none that is shared with you. List your spaces.")
    if right != SpaceRight.READ:
        actor.require_person()
    if right not in roles.ROLES[space.role]:
        raise Forbidden(f"You may not {right.label.lower()}. Ask its admin for a role that may.")
    if actor.is_agent and (refusal := _objection(Standing.of(actor), space.organization)):
        raise refusal
    return space


def visible_sources(actor: Actor, space: Space) -> Visible:
    sources = list(space.sources.select_related("repository__organization").defer("text"))
    readable = _readable(actor, [source.repository_id for source in sources])
    shown = []
    for source in sources:
        if source.repository_id in readable:
            source.repository = readable[source.repository_id]
        elif source.repository_id:
            continue
        # People see an excluded path, so that they can remove it. Agents never learn of it.
        if not (actor.is_agent and is_excluded(source)):
            shown.append(source)
    return Visible(shown, len(sources) - len(shown))


def get_source(actor: Actor, space: Space, id: object) -> Source:
    for source in visible_sources(actor, space).sources:
        if str(source.pk) == str(id):
            return source
    raise NotFound("This space has no such source, or none that you can read.")


def sources_to_remove(actor: Actor, space: Space, id: object) -> list[Source]:
    """An admin also reaches hidden ones, which may be left with no reader at all. Show none."""
    if SpaceRight.MANAGE in roles.ROLES[space.role]:
        shown = [source.pk for source in visible_sources(actor, space).sources]
        hidden = space.sources.exclude(pk__in=shown)
        if found := [source for source in hidden if str(id) in (HIDDEN, str(source.pk))]:
            return found
    return [get_source(actor, space, id)]


def is_excluded(source: Source) -> bool:
    if not (source.repository and source.path):
        return False
    return matcher(resolve.excluded_paths(source.repository.chain))(source.path)


def _within_reach(actor: Actor) -> QuerySet[Space]:
    found = roles.spaces_of(actor.user)
    if actor.is_agent and actor.token and actor.token.repository_ids is not None:
        about = Source.objects.filter(repository__in=access.repositories(actor))
        return found.filter(pk__in=about.values("space"))
    return found


def _readable(actor: Actor, ids: Sequence[int | None]) -> dict[int | None, Repository]:
    """An agent reads code through the portal only where it may have the facts."""
    found = list(access.repositories(actor).filter(pk__in=set(filter(None, ids))))
    if found and actor.is_agent:
        asker = Standing.of(actor)
        found = [one for one in found if replace(asker, repository=one).verdict(Kind.FACTS).allowed]
    return {repository.pk: repository for repository in found}


def _objection(standing: Standing, host: Organization | None) -> Forbidden | None:
    """Why an agent may not ask the spaces of `host`, or without one those that users own.

    A user's space belongs to no organization, so each of the asker's has a say, as on preferences.
    """
    own = standing.user.policy
    if host is None and standing.surface == Surface.CODE_REVIEW:
        detail = "Code review never uses a person's own space. Use a space of the organization."
        return Forbidden(detail, code="memory_disabled", level="surface", fix_url=own.url)
    hosts = [host] if host else standing.seats
    for chain in [one.chain for one in hosts] or [()]:
        # A space is no kind of memory, so the switches of the kinds pass it by.
        user, *levels = (replace(policy, kinds_off=frozenset()) for policy in (own, *chain))
        situation = resolve.Situation(user, workplace=tuple(levels))
        said = resolve.resolve(situation, Kind.FACTS, standing.surface, write=False)
        if not said.allowed:
            return Forbidden(said.detail, code=said.code, level=said.level, fix_url=said.fix_url)
    for one in hosts:
        if one.pk not in standing.granted:
            detail = f"You are not a memory user of {one}. An owner can add you."
            where = {"level": "organization", "fix_url": one.policy_url}
            return Forbidden(detail, code="memory_disabled", **where)
    return None
