"""The lookups by id that every recall and store makes, as Django's raw queries.

The ORM takes three to five times as long to build one of these as the database takes to answer
it. Everything that is not on that path uses the ORM.
"""

from collections.abc import Collection
from typing import TypeVar

from django.db.models import Model

M = TypeVar("M", bound=Model)


def rows_with(model: type[M], column: str, ids: Collection[int], columns: str = "*") -> list[M]:
    """Returns the rows whose `column` holds one of the ids, newest first."""
    if not ids:
        return []
    marks = ", ".join(["%s"] * len(ids))
    query = (
        f"SELECT {columns} FROM {model._meta.db_table} WHERE {column} IN ({marks}) ORDER BY id DESC"
    )
    return list(model._default_manager.raw(query, list(ids)))
