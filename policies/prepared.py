"""Queries that are compiled once and then only run.

The ORM takes several times longer to build a query's SQL than a database takes to answer it, and
every call of an agent asks the same dozen questions. No result is ever kept.

    @prepared
    def tokens_of(user_id: int) -> QuerySet[Token]:
        return Token.objects.filter(user=user_id)

The function runs once, with a placeholder for each argument, so it must not compute with them.
On a foreign key, write `In(F("user"), ids)`: `user__in` would try to convert the placeholders.
"""

from collections.abc import Callable, Hashable, Sequence
from copy import copy
from functools import lru_cache, wraps
from typing import Any, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models import QuerySet

P = ParamSpec("P")
Row = TypeVar("Row")

FIELDS: dict[Any, Any] = {
    int: models.BigIntegerField(),
    str: models.TextField(),
}


class Placeholder(models.Expression):
    def __init__(self, position: int, kind: Hashable) -> None:
        super().__init__(FIELDS[kind])
        self.position = position

    def as_sql(self, compiler: object, connection: object) -> tuple[str, Any]:
        return "%s", [self]


def prepared(build: Callable[P, QuerySet[Any, Row]]) -> Callable[P, list[Row]]:
    """Arguments are positional: integers, strings, None, or lists of integers."""

    @lru_cache(maxsize=64)
    def compiled(shape: tuple[Hashable, ...]) -> _Statement:
        positions = iter(range(2**31))
        stand_ins: Any = [
            [Placeholder(next(positions), int) for _ in range(kind)]
            if isinstance(kind, int)
            else kind and Placeholder(next(positions), kind)
            for kind in shape
        ]
        return _Statement(build(*stand_ins))  # type: ignore[call-arg]

    @wraps(build)
    def run(*arguments: P.args, **never_given: P.kwargs) -> list[Row]:
        shape: list[Hashable] = []
        values: list[object] = []
        for argument in arguments:
            if isinstance(argument, list):
                padded = _padded(argument)
                shape.append(len(padded))
                values += padded
            elif argument is None:
                shape.append(None)
            else:
                shape.append(next(kind for kind in FIELDS if isinstance(argument, kind)))
                values.append(argument)
        return compiled(tuple(shape)).rows(values)

    return run


def _padded(ids: Sequence[int]) -> list[int]:
    """Filled up to a power of two with an id that no row has, so that few statements serve all."""
    return [*ids, *[-1] * ((1 << len(ids).bit_length()) - len(ids))]


class _Statement:
    """A queryset whose compiler answers with SQL that it has made before."""

    def __init__(self, queryset: Any) -> None:
        self.queryset = queryset
        self.compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        self.sql, self.parameters = self.compiler.as_sql()
        columns = [column for column, *_ in self.compiler.select[: self.compiler.col_count]]
        converters = self.compiler.get_converters(columns)
        self.compiler.get_converters = lambda columns: converters

    def rows(self, values: Sequence[object]) -> list[Any]:
        parameters = [
            values[one.position] if isinstance(one, Placeholder) else one for one in self.parameters
        ]
        # Copies, since threads share the statement and each has a connection of its own.
        compiler, query = copy(self.compiler), copy(self.queryset.query)
        compiler.connection = connections[DEFAULT_DB_ALIAS]
        compiler.as_sql = lambda: (self.sql, parameters)
        query.get_compiler = lambda *args, **kwargs: compiler
        queryset = object.__new__(type(self.queryset))
        queryset.__dict__.update(self.queryset.__dict__, _query=query)
        return list(queryset)
