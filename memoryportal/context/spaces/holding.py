"""The part that a user's own spaces take in their export and erasure."""

from collections.abc import Iterator, Mapping

from django.db.models import QuerySet

from memoryportal.context.models.spaces import Space
from memoryportal.context.spaces import access
from memoryportal.context.spaces.actions.spaces import delete_space
from memoryportal.context.spaces.presenting import source_json
from policies.actors import Actor
from policies.models import Organization, User


class SpaceHolding:
    name = "spaces"

    def expire(self) -> int:
        """A person chose what is in a space, so only a person removes it."""
        return 0

    def count_older(self, organizations: QuerySet[Organization], days: int) -> int:
        return 0

    def count_own(self, user: User) -> int:
        return Space.objects.filter(user=user).count()

    def export_own(self, user: User) -> Iterator[Mapping[str, object]]:
        for space in Space.objects.filter(user=user).order_by("pk"):
            sources = access.visible_sources(Actor(user), space).sources
            yield {
                "type": "space",
                "version": 1,
                "user": user.username,
                "name": space.name,
                "description": space.description,
                "instructions": space.instructions,
                "created_at": space.created_at.isoformat(),
                "sources": [source_json(source) | {"text": source.text} for source in sources],
            }

    def erase_own(self, actor: Actor) -> int:
        spaces = list(Space.objects.filter(user=actor.user))
        for space in spaces:
            delete_space(actor=actor, space=space)
        return len(spaces)
