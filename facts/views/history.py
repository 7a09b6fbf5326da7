"""The audit events about one fact."""

from dataclasses import dataclass

from django.db.models import Q

from audit.logs import events_in
from audit.models import Event, LogEntry
from audit.sentences import sentence
from facts.models import Memory
from policies.models import Repository

# The log has no index by fact, so only this many of the repository's latest events are searched.
MAX_EVENTS_SEARCHED = 2_000
SHOWN = 30
BULK_ACTIONS = ("fact.approve", "fact.pin", "fact.unpin")


@dataclass(frozen=True)
class History:
    """Events with their sentences, newest first. `is_partial`: older ones may be missing."""

    events: list[tuple[Event, str]]
    is_partial: bool


def history_of(repository: Repository, fact: Memory) -> History:
    entries = LogEntry.objects.filter(log=repository.log).order_by("-event_id")
    cutoff = entries.values_list("event_id", flat=True)[MAX_EVENTS_SEARCHED:].first() or 0
    about = Q(data__id=fact.pk) | Q(data__replaced_by=fact.pk) | Q(data__same_as=fact.pk)
    recent = events_in(repository.log).filter(position__gt=cutoff)  # type: ignore[misc]
    candidates = (
        recent.filter(about | Q(action__in=BULK_ACTIONS), action__startswith="fact.")
        .exclude(action="fact.unreject")
        .defer("logs")
    )
    events = [
        event
        for event in candidates.order_by("-pk")
        if event.action not in BULK_ACTIONS or fact.pk in event.data["ids"]
    ][:SHOWN]
    is_whole = any(event.action == "fact.create" for event in events)
    return History([(event, sentence(event)) for event in events], not is_whole)
