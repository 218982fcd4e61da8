"""Connections beside Django's default one."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.utils import ConnectionHandler

from inputs.errors import BadInput

Connection = BaseDatabaseWrapper
SQLITE_ENGINE = "django.db.backends.sqlite3"


def default() -> Connection:
    return connections[DEFAULT_DB_ALIAS]


def to_sqlite(name: Path | str, **options: Any) -> Connection:
    return _connect({"ENGINE": SQLITE_ENGINE, "NAME": name, "OPTIONS": options})


def read_only(path: Path) -> Connection:
    if not path.is_file():
        raise BadInput(f"There is no database at {path}. Is KEEPSET_HOME set as it is for Keepset?")
    return to_sqlite(f"{path.resolve().as_uri()}?mode=ro", timeout=120)


def beside(connection: Connection) -> Connection:
    if connection.vendor == "sqlite":
        return read_only(Path(connection.settings_dict["NAME"]))
    return _connect(deepcopy(connection.settings_dict))


@contextmanager
def frozen(connection: Connection) -> Iterator[None]:
    """Every read sees one moment, and no writer waits. `atomic` would take SQLite's write lock."""
    is_sqlite = connection.vendor == "sqlite"
    run(connection, "BEGIN" if is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
    yield
    run(connection, "ROLLBACK")


@contextmanager
def as_default(connection: Connection) -> Iterator[None]:
    """Makes this the default connection, which data migrations use whichever they are run on."""
    before, connections[DEFAULT_DB_ALIAS] = default(), connection
    try:
        yield
    finally:
        connection.close()
        connections[DEFAULT_DB_ALIAS] = before


def run(connection: Connection, sql: str, *values: Any) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, values or None)
        return list(cursor.fetchall()) if cursor.description else []


def stream(connection: Connection, sql: str, *values: Any) -> Iterator[tuple[Any, ...]]:
    with connection.chunked_cursor() as cursor:
        cursor.execute(sql, values or None)
        while rows := cursor.fetchmany(100):
            yield from rows


def _connect(settings: dict[str, Any]) -> Connection:
    return ConnectionHandler({DEFAULT_DB_ALIAS: settings}).create_connection(DEFAULT_DB_ALIAS)
