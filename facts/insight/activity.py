"""What was stored, used and expired on each day, and by which surfaces and agents."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, timedelta

from django.core.cache.backends.locmem import LocMemCache
from django.db.models import Sum

from facts.insight.reach import Reach, among
from facts.models import DailyCount
from policies import keys

Row = tuple[date, str, str, str, int]

# A day that is over does not change. Kept in this process, since the shared cache is a table:
# looking at a page should neither wait for the write lock nor push out counts of failed sign-ins.
past_days = LocMemCache(__name__, {"TIMEOUT": 3600})


@dataclass(frozen=True)
class Activity:
    """Each mapping goes from a `Metric` to its counts."""

    days: list[date]
    by_day: dict[str, Counter[date]]
    by_surface: dict[str, Counter[str]]
    by_agent: dict[str, Counter[str]]


def activity(reach: Reach, length: int) -> Activity:
    """The last `length` days, in UTC. Today is always read afresh."""
    today = reach.now.date()
    days = [today - timedelta(days=ago) for ago in reversed(range(length))]
    found = Activity(days, defaultdict(Counter), defaultdict(Counter), defaultdict(Counter))
    for day, metric, surface, agent, count in _past(reach, days) + _sums(reach, today, today):
        found.by_day[metric][day] += count
        found.by_surface[metric][surface] += count
        found.by_agent[metric][agent] += count
    return found


def _past(reach: Reach, days: list[date]) -> list[Row]:
    # With the time of creation, so that ids of another database never match.
    founded = min((place.organization.created_at for place in reach.places), default=None)
    key = keys.digest(repr((list(reach.by_id), founded, days[0], days[-1])))
    rows: list[Row] | None = past_days.get(key)
    if rows is None:
        rows = _sums(reach, days[0], days[-2])
        past_days.set(key, rows)
    return rows


def _sums(reach: Reach, first: date, last: date) -> list[Row]:
    counts = DailyCount.objects.filter(among(reach.places), day__range=(first, last))
    return list(counts.values_list("day", "metric", "surface", "agent").annotate(sum=Sum("count")))
