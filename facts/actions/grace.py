"""Postpones expiry after an outage or a restore, so that agents can use the memory again."""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import Max, QuerySet
from django.utils import timezone
from django_q.models import Success

from audit.chain import audited
from policies.actors import SYSTEM
from policies.events import log_event
from policies.models import Organization
from policies.retention import days_kept
from policies.user_data import Expiring, providers

EXPIRY_TASK = "facts.tasks.expire"
GRACE_DAYS = 7
# No retention is shorter, so no shorter gap between two sweeps earns any grace.
SHORTEST_GAP = timedelta(days=1)


def last_sweep() -> datetime | None:
    """Returns when the last sweep ended, or None if there has been none."""
    found = Success.objects.filter(func=EXPIRY_TASK).aggregate(at=Max("stopped"))
    ended_at: datetime | None = found["at"]
    return ended_at


def note_sweep(at: datetime) -> None:
    """Store a sweep among the worker's results, where django-q2 keeps those that it has run."""
    times = {"started": at, "stopped": at}
    Success.objects.update_or_create(
        id="sweep", defaults={"name": "sweep", "func": EXPIRY_TASK, "success": True, **times}
    )


def time_since_sweep() -> timedelta:
    ended_at = last_sweep()
    return timezone.now() - ended_at if ended_at else timedelta.max


def make_up_for_gap() -> None:
    """Give grace if no sweep has run for long. Call it before anything is hidden or deleted.

    Every running portal sweeps, so such a gap means that nobody could use it. The grace counts
    as a sweep, and so is given once.
    """
    if time_since_sweep() > SHORTEST_GAP:
        with audited():
            give_grace(gap=time_since_sweep(), in_days=GRACE_DAYS)
            note_sweep(timezone.now())


def overdue_rows(in_days: int = 0) -> dict[str, QuerySet[Any]]:
    """Returns the rows of each kind that have expired, or will `in_days`."""
    return {one.name: one.overdue(in_days) for one in providers() if isinstance(one, Expiring)}


def give_grace(*, gap: timedelta = timedelta.max, in_days: int = 0) -> None:
    """Give the `overdue_rows` a week, or their retention if shorter, where `gap` was longer."""
    with audited():
        for kind, rows in overdue_rows(in_days).items():
            for id in set(rows.values_list("organization", flat=True)):
                organization = Organization.objects.filter(pk=id or 0).first()
                retention = days_kept(organization)
                days = min(GRACE_DAYS, retention)
                if gap > timedelta(days=days):
                    as_if_used_at = timezone.now() - timedelta(days=retention - days)
                    count = rows.filter(organization=id).update(last_used_at=as_if_used_at)
                    log_event(
                        SYSTEM, "memory.grace", at=organization, kind=kind, count=count, days=days
                    )
