"""Counters that many requests add to at once."""

from collections.abc import Sequence

from django.db import connection
from django.utils import timezone

from facts.models import DailyCount, Use


def count_uses(ids: Sequence[int], surface: str, agent: str) -> None:
    rows = [(id, surface, agent, 1) for id in ids]
    _add(Use._meta.db_table, ("memory_id", "surface", "agent"), rows)


def count_today(
    repository_id: int, metric: str, count: int, surface: str = "", agent: str = ""
) -> None:
    row = (repository_id, timezone.now().date().isoformat(), str(metric), surface, agent, count)
    _add(DailyCount._meta.db_table, ("repository_id", "day", "metric", "surface", "agent"), [row])


def _add(table: str, key: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    # The ORM's upsert can only overwrite. This one adds, on SQLite and PostgreSQL alike.
    columns = ", ".join(key)
    statement = (
        f"INSERT INTO {table} ({columns}, count) VALUES ({'%s, ' * len(key)}%s) "
        f"ON CONFLICT ({columns}) DO UPDATE SET count = {table}.count + excluded.count"
    )
    with connection.cursor() as cursor:
        cursor.executemany(statement, rows)
