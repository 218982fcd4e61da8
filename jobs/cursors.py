"""Running a statement that recurs, without what Django and the database would repeat each time."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper

from jobs.sqlite.base import Cursor


def rows_of(sql: str, values: Sequence[Any], *, prepare: bool = True) -> list[Any]:
    """Runs one of a fixed set of statements. With `prepare`, PostgreSQL plans it only once."""
    database = connections[DEFAULT_DB_ALIAS]
    if database.connection is None or database.health_check_enabled:
        database.close_if_health_check_failed()
        database.ensure_connection()
    with database.wrap_database_errors:
        if database.vendor == "sqlite":
            cursor = database.connection.cursor(_SQLiteCursor)
        elif prepare:
            sql, cursor = _kept_cursor(database, sql)
        else:
            cursor = database.create_cursor()
        wrap = database.make_debug_cursor if database.queries_logged else database.make_cursor
        wrap(cursor).execute(sql, values)
        return cursor.fetchall()  # type: ignore[no-any-return]


class _SQLiteCursor(Cursor):
    def convert_query(self, query: str, *, param_names: Any = None) -> str:
        return _with_question_marks(query)


@cache
def _with_question_marks(sql: str) -> str:
    return sql % (("?",) * sql.replace("%%", "").count("%s"))


def _kept_cursor(database: BaseDatabaseWrapper, sql: str) -> tuple[str, Any]:
    """psycopg looks up no adapter again if a cursor is given the very string that it last ran."""
    kept: dict[str, tuple[str, Any]] = vars(database.connection).setdefault("kept_cursors", {})
    if sql not in kept:
        import psycopg

        if database.connection.prepare_threshold is None:
            # Or else it plans again whenever that promises a plan that is slightly cheaper.
            database.connection.execute("SET plan_cache_mode = force_generic_plan")
            database.connection.prepare_threshold = 0
        kept[sql] = sql, psycopg.Cursor(database.connection)
    return kept[sql]
