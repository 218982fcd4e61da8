"""Queries that run for every episode, compiled once.

Django takes several times longer to build a small query than the database takes to answer it,
and PostgreSQL longer to plan a join than to run it.
"""

from collections.abc import Callable
from copy import copy
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

import psycopg
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.utils import CursorWrapper
from django.db.models import Field, QuerySet, Value

P = ParamSpec("P")
Row = TypeVar("Row")


def prepared(build: Callable[P, QuerySet[Any, Row]]) -> Callable[P, list[Row]]:
    """`build` is called once, with stand-ins, so it may only pass its arguments on to filters.

    They are integers or strings, never None, and are given by position.
    """

    @cache
    def compiled(count: int) -> _Compiled:
        stand_ins: Any = [_Argument(place, Field()) for place in range(count)]
        return _Compiled(build(*stand_ins))  # type: ignore[call-arg]

    @wraps(build)
    def fetch(*arguments: P.args, **_: P.kwargs) -> list[Row]:
        return compiled(len(arguments)).fetch(arguments)

    return fetch


def cursor_that_prepares(database: BaseDatabaseWrapper) -> CursorWrapper:
    """Django's own cursors send each query as new text, which PostgreSQL must plan again."""
    if database.vendor != "postgresql":
        return database.cursor()
    database.close_if_health_check_failed()
    database.ensure_connection()
    database.connection.prepare_threshold = 0
    wrap = database.make_debug_cursor if database.queries_logged else database.make_cursor
    with database.wrap_database_errors:
        return wrap(psycopg.Cursor(database.connection))


class _Argument(Value):
    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "%s", [self]


class _Compiled:
    def __init__(self, rows: QuerySet[Any]) -> None:
        self._rows, self._compiler = rows, rows.query.get_compiler(DEFAULT_DB_ALIAS)
        self._sql, self._values = self._compiler.as_sql()

    def fetch(self, arguments: tuple[Any, ...]) -> list[Any]:
        values = [arguments[v.value] if isinstance(v, _Argument) else v for v in self._values]
        database = connections[DEFAULT_DB_ALIAS]
        with cursor_that_prepares(database) as cursor:
            cursor.execute(self._sql, values)
            found = cursor.fetchall()
        if not found:
            return []
        # Django makes the objects as ever, from a compiler that has its rows already.
        compiler: Any = copy(self._compiler)
        compiler.connection, compiler.execute_sql = database, lambda *_, **__: [found]
        rows: Any = self._rows.all()
        rows.query.get_compiler = lambda *_, **__: compiler
        return list(rows)
