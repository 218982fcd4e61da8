"""Queries that run for every episode or at every sweep, compiled once.

Django takes several times longer to build a small query than the database takes to answer it,
and PostgreSQL longer to plan a join than to run it.
"""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import (
    BooleanField,
    CharField,
    Field,
    ForeignKey,
    Model,
    OneToOneField,
    QuerySet,
    TextField,
    Value,
)

from jobs.cursors import rows_of
from jobs.rows import maker_for

P = ParamSpec("P")
Row = TypeVar("Row")
M = TypeVar("M", bound=Model)
# Each number of rows is a statement of its own.
FEW = 8
STORED_AS_IS = {
    CharField: str,
    TextField: str,
    ForeignKey: int,
    OneToOneField: int,
    BooleanField: bool,
}


def prepared(build: Callable[P, QuerySet[Any, Row]]) -> Callable[P, list[Row]]:
    """Compiles a query once, by calling `build` with stand-ins that it may only pass to filters.

    Its arguments are integers, strings or times, never None, and are given by position.
    """
    return _fetcher(build, prepare=True)


def compiled(build: Callable[P, QuerySet[Any, Row]]) -> Callable[P, list[Row]]:
    """As `prepared`, but PostgreSQL plans it each time, as a search of a whole table needs."""
    return _fetcher(build, prepare=False)


def fetched(rows: QuerySet[Any, Row]) -> list[Row]:
    """As `list`, in half the time for many joined objects. It prefetches nothing."""
    query = _Compiled(rows)
    with (database := connections[DEFAULT_DB_ALIAS]).cursor() as cursor:
        cursor.execute(query.sql, query.values_given((), database))
        return query.made_from(cursor.fetchall(), database)


def _fetcher(build: Callable[P, QuerySet[Any, Row]], *, prepare: bool) -> Callable[P, list[Row]]:
    @cache
    def query(count: int, _vendor: str) -> _Compiled:
        stand_ins: Any = [_Argument(place, Field()) for place in range(count)]
        return _Compiled(build(*stand_ins))  # type: ignore[call-arg]

    @wraps(build)
    def fetch(*arguments: P.args, **_: P.kwargs) -> list[Row]:
        database = connections[DEFAULT_DB_ALIAS]
        known = query(len(arguments), database.vendor)
        values = known.values_given(arguments, database)
        return known.made_from(rows_of(known.sql, values, prepare=prepare), database)

    return fetch


def insert(*rows: M) -> list[M]:
    """As `bulk_create`, for rows of a model with an automatic id."""
    if not 0 < len(rows) <= FEW:
        return type(rows[0])._default_manager.bulk_create(rows) if rows else []
    return _insert(rows)


def upsert(row: M, *, unique: str, changing: Sequence[str]) -> M:
    """Inserts it, or else changes these fields of the row that has its value of a unique field."""
    key, *columns = (field.column for field in _fields(type(row), unique, *changing))
    changes = ", ".join(f'"{column}" = excluded."{column}"' for column in columns)
    return _insert([row], f'ON CONFLICT ("{key}") DO UPDATE SET {changes}')[0]


def _insert(rows: Sequence[M], on_conflict: str = "") -> list[M]:
    database = connections[DEFAULT_DB_ALIAS]
    sql, fields = _insertion(type(rows[0]), len(rows))
    values = [_storable(f.pre_save(row, True), f, database) for row in rows for f in fields]
    ids = _write(database, f'{sql} {on_conflict} RETURNING "id"', values)
    for row, (pk,) in zip(rows, sorted(ids), strict=True):
        row.pk, row._state.adding, row._state.db = pk, False, DEFAULT_DB_ALIAS
    return list(rows)


@cache
def _insertion(model: type[Model], count: int) -> tuple[str, list[Any]]:
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    blanks = ", ".join([f"({', '.join(['%s'] * len(fields))})"] * count)
    return f'INSERT INTO "{model._meta.db_table}" ({columns}) VALUES {blanks}', fields


@cache
def _fields(model: type[Model], *names: str) -> list[Any]:
    return [model._meta.get_field(name) for name in names]


def update(row: Model, **changes: Any) -> bool:
    """Sets these on the object and saves them alone. False if it has no row."""
    database = connections[DEFAULT_DB_ALIAS]
    for name, value in changes.items():
        setattr(row, name, value)
    sql, fields = _change(type(row), *changes)
    values = [_storable(getattr(row, field.attname), field, database) for field in fields]
    return bool(_write(database, sql, [*values, row.pk]))


@cache
def _change(model: type[Model], *names: str) -> tuple[str, list[Any]]:
    meta, fields = model._meta, _fields(model, *names)
    settings = ", ".join(f'"{field.column}" = %s' for field in fields)
    return (
        f'UPDATE "{meta.db_table}" SET {settings} WHERE "{meta.pk.column}" = %s RETURNING 1',
        fields,
    )


def _storable(value: Any, field: Any, database: BaseDatabaseWrapper) -> Any:
    if value is None or type(value) is STORED_AS_IS.get(type(field)):
        return value
    return field.get_db_prep_save(value, database)


def _write(database: BaseDatabaseWrapper, sql: str, values: list[Any]) -> list[Any]:
    try:
        return rows_of(sql, values)
    except Exception as error:
        # As Django marks its own writes, so that a caller who catches this cannot commit.
        if database.in_atomic_block:
            database.needs_rollback, database.rollback_exc = True, error
        raise


class _Argument(Value):
    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s", (self,)


class _Compiled:
    def __init__(self, rows: QuerySet[Any]) -> None:
        compiler = rows.query.get_compiler(DEFAULT_DB_ALIAS)
        self.sql, self._values = compiler.as_sql()
        self._make, self._width = maker_for(rows, compiler), compiler.col_count
        columns = [column for column, *_ in compiler.select[: compiler.col_count]]
        self._converters = [
            (at, convert, column)
            for at, (converters, column) in compiler.get_converters(columns).items()
            for convert in converters
        ]

    def values_given(self, arguments: tuple[Any, ...], database: BaseDatabaseWrapper) -> list[Any]:
        adapt = database.ops.adapt_datetimefield_value
        given = [adapt(one) if isinstance(one, datetime) else one for one in arguments]
        return [given[v.value] if isinstance(v, _Argument) else v for v in self._values]

    def made_from(self, found: list[Any], database: BaseDatabaseWrapper) -> list[Any]:
        return [self._make(self._converted(row, database)) for row in found]

    def _converted(self, row: Sequence[Any], database: BaseDatabaseWrapper) -> list[Any]:
        cells = list(row[: self._width])
        for at, convert, column in self._converters:
            cells[at] = convert(cells[at], column, database)
        return cells
