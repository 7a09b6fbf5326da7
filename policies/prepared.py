"""Queries that are compiled once and then only run.

The ORM takes several times longer to build a query's SQL than a database takes to answer it, and
every call of an agent asks the same dozen questions. No result is ever kept.

    @prepared
    def tokens_of(user_id: int) -> QuerySet[Token]:
        return Token.objects.filter(user=user_id)

The function runs once, with a placeholder for each argument, so it must not compute with them.
It gives model instances, without annotations, or a `values_list`.
On a foreign key, write `In(F("user"), ids)`: `user__in` would try to convert the placeholders.
"""

from collections import namedtuple
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache, wraps
from operator import itemgetter
from typing import Any, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models import QuerySet

P = ParamSpec("P")
Row = TypeVar("Row")
Maker = Callable[[list[Any]], Any]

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
    """A queryset's SQL, and how to make its results from the rows."""

    def __init__(self, queryset: Any) -> None:
        compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        self.sql, self.parameters = compiler.as_sql()
        columns = [column for column, *_ in compiler.select[: compiler.col_count]]
        self.converters = [
            (position, convert, column)
            for position, (converters, column) in compiler.get_converters(columns).items()
            for convert in converters
        ]
        self.result = _result_maker(queryset, compiler)

    def rows(self, values: Sequence[object]) -> list[Any]:
        parameters: list[Any] = [
            values[one.position] if isinstance(one, Placeholder) else one for one in self.parameters
        ]
        connection = connections[DEFAULT_DB_ALIAS]
        with connection.cursor() as cursor:
            cursor.execute(self.sql, parameters)
            rows = list(map(list, cursor.fetchall()))
        for position, convert, column in self.converters:
            for row in rows:
                row[position] = convert(row[position], column, connection)
        return list(map(self.result, rows))


def _result_maker(queryset: Any, compiler: Any) -> Maker:
    match queryset._iterable_class.__name__:
        case "FlatValuesListIterable":
            return itemgetter(0)
        case "ValuesListIterable":
            return tuple
        case "NamedValuesListIterable":
            return namedtuple("Row", queryset._fields)._make  # type: ignore[attr-defined,no-any-return]
        case "ModelIterable":
            return _instance_maker(compiler.klass_info, compiler.select)
    raise TypeError("A prepared query gives model instances or a values_list.")


def _instance_maker(selected: dict[str, Any], columns: list[Any]) -> Maker:
    """`selected` tells the columns of one model, and of those that its foreign keys bring."""
    model, positions = selected["model"], selected["select_fields"]
    names = [columns[position][0].target.attname for position in positions]
    key = positions[names.index(model._meta.pk.attname)]
    related = [
        (one["field"], _instance_maker(one, columns))
        for one in selected.get("related_klass_infos", ())
    ]

    def instance(row: list[Any]) -> Any:
        if row[key] is None:
            return None
        made = model.from_db(DEFAULT_DB_ALIAS, names, [row[position] for position in positions])
        for field, make in related:
            field.set_cached_value(made, make(row))
        return made

    return instance
