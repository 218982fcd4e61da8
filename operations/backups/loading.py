"""Filling an empty database with a census's rows, and checking that all of them arrived."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from django.db import DatabaseError, OperationalError, transaction

from accounts.actions import OWNER
from inputs.errors import BadInput
from operations.backups import schema, values
from operations.backups.archive import Row
from operations.backups.connections import Connection, as_default, default, run, to_sqlite
from operations.backups.contents import Census
from operations.backups.invalid_values import InvalidValues
from operations.backups.reading import Reader, counted_column
from records.files import sync

Parts = Iterable[tuple[str, list[Row]]]
ELSEWHERE = "Nothing was changed. Give KEEPSET_HOME a new folder, or DATABASE_URL a new database."


def ensure_empty(connection: Connection) -> None:
    """Refuses a database with more than the tables and the owner that a first start makes."""
    name = connection.settings_dict["NAME"]
    if connection.vendor == "sqlite" and not Path(name).exists():
        return
    if not (migrations := schema.applied(connection)):
        return
    if schema.unknown(migrations) or "accounts_user" not in connection.introspection.table_names():
        raise BadInput(
            f"The database {name} is another program's, or a newer Keepset's. {ELSEWHERE}"
        )
    used = (
        "SELECT 1 FROM accounts_project UNION SELECT 1 FROM accounts_token"
        " UNION SELECT 1 FROM accounts_user WHERE username <> %s OR password NOT LIKE '!%%'"
    )
    if run(connection, used, OWNER):
        raise BadInput(f"The database {name} already holds projects or people. {ELSEWHERE}")


@contextmanager
def filling(census: Census, parts: Parts, *, mend: bool) -> Iterator[list[str]]:
    """Gives what was mended. The default database holds the rows only once the block has ended."""
    connection, invalid = default(), InvalidValues(may_mend=mend)
    if connection.vendor != "sqlite":
        with transaction.atomic():
            ensure_empty(connection)
            tables = schema.migrate_to(connection, census.migrations)
            # Adding a column makes its foreign key immediate, and some tables refer to each other.
            run(connection, "SET CONSTRAINTS ALL DEFERRED")
            _load(connection, tables, census, parts, invalid)
            # Without statistics, the first queries would walk whole tables.
            run(connection, f"ANALYZE {', '.join(map(connection.ops.quote_name, tables))}")
            yield invalid.lines()
        return
    # SQLite cannot migrate inside a transaction, so a draft is renamed into place.
    path = Path(connection.settings_dict["NAME"])
    _ensure_unused(connection)
    with TemporaryDirectory(dir=path.parent, prefix=".restoring-") as folder:
        file = Path(folder, path.name)
        file.touch(0o600)
        draft = to_sqlite(file, init_command="PRAGMA synchronous=OFF; PRAGMA cache_size=-32768")
        with as_default(draft):
            tables = schema.migrate_to(draft, census.migrations)
            with draft.constraint_checks_disabled(), transaction.atomic():
                _load(draft, tables, census, parts, None)
        sync(file)
        yield []
        _ensure_unused(connection)
        # A journal that a deleted database left would be played into the new one.
        for suffix in ("-wal", "-shm", "-journal"):
            Path(f"{path}{suffix}").unlink(missing_ok=True)
        file.replace(path)
        sync(path.parent)


def _ensure_unused(connection: Connection) -> None:
    ensure_empty(connection)
    connection.close()
    if Path(path := connection.settings_dict["NAME"]).exists():
        probe = to_sqlite(path, timeout=0)
        try:
            # Only the last connection to a database can leave write-ahead logging.
            run(probe, "PRAGMA journal_mode=DELETE")
        except OperationalError as error:
            raise BadInput(f"{path} is in use. Stop Keepset, and try again.") from error
        finally:
            probe.close()


def _load(
    connection: Connection,
    tables: schema.Schema,
    census: Census,
    parts: Parts,
    invalid: InvalidValues | None,
) -> None:
    """Fills the tables. Rows are only inserted, so the log's triggers stay in force throughout."""
    columns = {name: set(table.columns) for name, table in census.tables.items()}
    if columns != {name: set(fields) for name, fields in tables.items()}:
        raise BadInput("The backup's tables are not those that its migrations make.")
    reader = Reader(connection, tables)
    for name in filter(reader.count, tables):
        run(connection, f"DELETE FROM {connection.ops.quote_name(name)}")
    for name, rows in parts:
        fields = [tables[name][column] for column in census.tables[name].columns]
        try:
            if invalid:
                invalid.mend(name, fields, rows)
            # After a refusal the rest is only looked through, so that one message names it all.
            if not (invalid and invalid.are_refused):
                readers = values.readers(fields, connection)
                ready = (values.converted(row, readers) for row in rows)
                _insert(connection, name, census.tables[name].columns, ready)
        except (DatabaseError, ValueError, TypeError, LookupError) as error:
            raise BadInput(
                f"Cannot store the rows of {name}, so nothing was copied: {error}"
            ) from error
    if invalid:
        invalid.ensure_accepted()
    connection.check_constraints()
    _ensure_same(reader, census)
    for name, table in census.tables.items():
        if table.last_id and (column := counted_column(tables, name)):
            _count_on_from(connection, name, column, table.last_id)


def _insert(connection: Connection, table: str, columns: list[str], rows: Iterable[Row]) -> None:
    quote = connection.ops.quote_name
    target = f"{quote(table)} ({', '.join(map(quote, columns))})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "sqlite":
            sql = f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(columns))})"
            cursor.executemany(sql, list(rows))
            return
        with cursor.copy(f"COPY {target} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)


def _ensure_same(reader: Reader, census: Census) -> None:
    for name, table in census.tables.items():
        if (count := reader.count(name)) != table.rows:
            raise BadInput(f"{name} came to {count:,} rows, not {table.rows:,}. Nothing was kept.")
    arrived = {(head.origin, head.size, head.root) for head in reader.heads()}
    for head in census.heads:
        if (head.origin, head.size, head.root) not in arrived:
            raise BadInput(f"The log of {head.project!r} came to another head. Nothing was kept.")


def _count_on_from(connection: Connection, table: str, column: str, last_id: int) -> None:
    if connection.vendor == "sqlite":
        run(connection, "DELETE FROM sqlite_sequence WHERE name = %s", table)
        run(connection, "INSERT INTO sqlite_sequence VALUES (%s, %s)", table, last_id)
    else:
        sql = "SELECT setval(pg_get_serial_sequence(%s, %s), %s)"
        run(connection, sql, connection.ops.quote_name(table), column, last_id)
