"""Spaces and sources as JSON, for those who may see them."""

from facts.types import Json
from memoryportal.spaces import access
from memoryportal.spaces.branches import SourceHealth, check_sources
from memoryportal.spaces.models import Source, Space
from memoryportal.spaces.roles import Share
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


def space_detail_json(actor: Actor, space: Space) -> Json:
    sources, hidden = access.visible_sources(actor, space)
    return space_json(space) | {
        "instructions": space.instructions,
        "sources": [
            source_json(one) | _health_json(its) for one, its in check_sources(sources).items()
        ],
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


def source_detail_json(source: Source) -> Json:
    return (
        source_json(source) | _health_json(check_sources([source])[source]) | {"text": source.text}
    )


def share_json(share: Share) -> Json:
    return {"type": share.type, "name": str(share.holder), "role": share.role}


def _health_json(health: SourceHealth) -> Json:
    return {"state": health.state.value, "detail": health.detail}
