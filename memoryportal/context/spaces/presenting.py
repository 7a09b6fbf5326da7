"""Spaces and sources as JSON, for those who may see them."""

from facts.delivery.checking import Json
from memoryportal.context.models.spaces import Source, Space
from memoryportal.context.spaces import access
from memoryportal.context.spaces.branches import Health, survey
from memoryportal.context.spaces.roles import Share
from policies.actors import Actor
from policies.links import absolute


def space_json(space: Space) -> Json:
    return {
        "id": space.pk,
        "name": space.name,
        "description": space.description,
        "owner": str(space.owner),
        "owner_type": "organization" if space.organization else "user",
        "role": space.role,
        "updated_at": space.updated_at.isoformat(),
        "url": absolute(space.get_absolute_url()),
    }


def whole_space_json(actor: Actor, space: Space) -> Json:
    sources, hidden = access.visible_sources(actor, space)
    return space_json(space) | {
        "instructions": space.instructions,
        "sources": [source_json(one) | _health_json(its) for one, its in survey(sources).items()],
        "hidden_sources": hidden,
    }


def source_json(source: Source) -> Json:
    return {
        "id": source.pk,
        "kind": str(source.kind),
        "title": str(source),
        "repo": str(source.repository) if source.repository else None,
        "ref": source.ref,
        "path": source.path,
        "link": source.link,
    }


def whole_source_json(source: Source) -> Json:
    return source_json(source) | _health_json(survey([source])[source]) | {"text": source.text}


def share_json(share: Share) -> Json:
    return {"type": share.type, "name": str(share.holder), "role": share.role}


def _health_json(health: Health) -> Json:
    return {"state": health.state.value, "detail": health.detail}
