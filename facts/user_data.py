"""Registers facts and preferences for expiry, and for a user's export and erasure."""

from collections.abc import Collection, Iterator, Mapping
from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from audit.chain import audited
from facts.actions.expiry import expire_memories
from facts.actions.preferences import erase_preferences
from facts.exchange.writing import preference_lines
from facts.models import Memory, MemoryKind
from facts.models.memory import MemoryQuerySet
from policies.actors import Actor
from policies.models import Organization, User
from policies.retention import overdue


class MemoryDataProvider:
    """A user owns their preferences. The facts that they stored belong to the repository."""

    def __init__(self, kind: MemoryKind) -> None:
        self.kind = kind
        self.name = f"{kind}s"

    def expire(self) -> int:
        return expire_memories(self.kind)

    def expire_in(self, organizations: Collection[Organization]) -> int:
        return expire_memories(self.kind, Q(organization__in=organizations))

    def overdue(self, in_days: int) -> MemoryQuerySet:
        unpinned = Memory.objects.filter(kind=self.kind, pinned=False)
        return unpinned.filter(overdue("organization", in_days=in_days))

    def count_older(self, organizations: QuerySet[Organization], days: int) -> int:
        cutoff = timezone.now() - timedelta(days=days)
        older = Memory.objects.filter(kind=self.kind, pinned=False, last_used_at__lte=cutoff)
        return older.filter(organization__in=organizations).live().count()

    def count_own(self, user: User) -> int:
        return self._own(user).live().count()

    def export_own(self, user: User) -> Iterator[Mapping[str, object]]:
        return preference_lines(self._own(user).live())

    def erase_own(self, actor: Actor) -> int:
        with audited():
            return erase_preferences(actor, self._own(actor.user))

    def _own(self, user: User) -> MemoryQuerySet:
        return Memory.objects.filter(kind=self.kind, owner=user)
