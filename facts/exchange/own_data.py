"""All that is one user's: what the apps hold for them, and their words on shared facts."""

from collections.abc import Iterator, Mapping
from typing import Any

from django.db.models import F, QuerySet

from facts.models import Memory, MemoryKind, Vote
from policies.actors import Actor
from policies.erasure import scrub_after_commit
from policies.holdings import Holding, holdings
from policies.models import User
from policies.vocabulary import Kind

READ_AT_ONCE = 500


class Remarks:
    """A shared fact is the repository's, but a quote on it and a vote's reason are the user's."""

    name = "remarks"

    def count_own(self, user: User) -> int:
        return _quoting(user).count() + _reasoned(user).count()

    def export_own(self, user: User) -> Iterator[Mapping[str, object]]:
        head = {"type": "remark", "version": 1, "user": user.username}
        quotes = _quoting(user).annotate(fact_id=F("pk")).values("id", "fact_id", "quotes")
        votes = _reasoned(user).annotate(fact_id=F("memory"))
        for rows in (quotes, votes.values("id", "fact_id", "direction", "reason")):
            yield from (head | row for row in _by_id(rows))

    def erase_own(self, actor: Actor) -> int:
        scrub_after_commit()
        return _quoting(actor.user).update(quotes=[]) + _reasoned(actor.user).update(reason="")


def parts() -> list[Holding | Remarks]:
    """Nobody owns a fact, so that holding has no part here."""
    return [*(holding for holding in holdings() if holding.name != Kind.FACTS), Remarks()]


def counts(user: User) -> dict[str, int]:
    return {part.name: part.count_own(user) for part in parts()}


def authored_facts(user: User) -> int:
    return Memory.objects.filter(kind=MemoryKind.FACT, author=user).live().count()


def _quoting(user: User) -> QuerySet[Memory]:
    return Memory.objects.filter(kind=MemoryKind.FACT, author=user).exclude(quotes=[])


def _reasoned(user: User) -> QuerySet[Vote]:
    return Vote.objects.filter(user=user, memory__kind=MemoryKind.FACT).exclude(reason="")


def _by_id(rows: QuerySet[Any, Any]) -> Iterator[dict[str, Any]]:
    last = 0
    while batch := list(rows.filter(pk__gt=last).order_by("pk")[:READ_AT_ONCE]):
        for row in batch:
            last = row.pop("id")
            yield row
