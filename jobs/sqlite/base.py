"""Django's SQLite backend, whose statements look for a free lock every few milliseconds.

By itself SQLite soon looks only ten times a second, and misses the brief gaps between the groups
of a busy pool for seconds on end.
"""

import sqlite3
import time
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.sqlite3 import base

LONGEST_WAIT_S = 120
# In this time SQLite looks twice more, after 1 ms and then after 2 ms.
TRY_MS = 3
# Waiting cannot mend SQLITE_BUSY_SNAPSHOT, which says that the transaction has read old rows.
PASSING = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_BUSY_RECOVERY)


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> sqlite3.Connection:
        opened: sqlite3.Connection = super().get_new_connection(
            conn_params | {"timeout": LONGEST_WAIT_S}
        )
        opened.execute(f"PRAGMA busy_timeout = {TRY_MS}")
        return opened

    def create_cursor(self, name: str | None = None) -> "Cursor":
        return Cursor(self.connection)


class Cursor(base.SQLiteCursorWrapper):
    def execute(self, query: str, params: Any = None) -> Any:
        deadline = time.monotonic() + LONGEST_WAIT_S
        while True:
            try:
                return super().execute(query, params)
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode not in PASSING or time.monotonic() > deadline:
                    raise
                # SQLite does not wait at all while this connection has a read under way.
                time.sleep(0.001)


def empty_write_ahead_log(database: BaseDatabaseWrapper) -> bool:
    """Moves it all into the database's file. False if a reader outlasts the wait."""
    with database.cursor() as cursor:
        # A checkpoint raises no error, and keeps new writers out only while SQLite itself waits.
        cursor.execute(f"PRAGMA busy_timeout = {LONGEST_WAIT_S * 1000}")
        try:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            return not cursor.fetchone()[0]
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {TRY_MS}")
