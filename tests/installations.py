"""Whole installations, each with its own home and database, that take turns in this process."""

import json
import sqlite3
import tarfile
from contextlib import closing, contextmanager
from pathlib import Path
from unittest.mock import patch

import dj_database_url
from click.testing import CliRunner
from django.db import connections
from django.db.utils import ConnectionHandler
from django.test import override_settings

from keepset.cli import main
from keepset.cli.boot import boot

PAIRS = sorted(one.parent for one in Path(__file__).parent.glob("released/*/home.tar.xz"))
OPTIONS = {
    "transaction_mode": "IMMEDIATE",
    "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF",
}
upgraded = {}


class Installation:
    def __init__(self, home, url=None):
        self.home, self.file = home, home / "keepset.sqlite3"
        here = {"ENGINE": "jobs.sqlite", "NAME": self.file, "OPTIONS": OPTIONS}
        self.database = dj_database_url.parse(url) if url else here

    @contextmanager
    def running(self):
        self.home.mkdir(exist_ok=True)
        handler, before = ConnectionHandler({"default": self.database}), connections["default"]
        with (
            override_settings(KEEPSET_HOME=self.home),
            patch.dict("os.environ", KEEPSET_HOME=str(self.home)),
            # For the connections that threads make.
            patch.dict(connections.settings, handler.settings),
            closing(handler["default"]) as connection,
        ):
            connections["default"] = connection
            try:
                yield connection
            finally:
                connections["default"] = before

    def __call__(self, *arguments, code=0):
        with self.running():
            result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output

    def sql(self, statement, *values):
        with self.running() as connection, connection.cursor() as cursor:
            cursor.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else None


def facts_of(pair):
    return json.loads((pair / "facts.json").read_text())


def unpack(pair, folder, *, migrated=False):
    """The pair's installation as its version left it, or `migrated`. Its paths now lead here."""
    with tarfile.open(pair / "home.tar.xz") as tar:
        # Debian 12's Python has no filters, and later ones warn when none is set.
        tar.extraction_filter = getattr(tarfile, "data_filter", None)
        tar.extractall(folder)
    installation = Installation(folder / "home")
    if migrated:
        migrate_or_copy(pair, installation)
    with closing(sqlite3.connect(installation.file)) as database, database:
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        for table, column in (("episodes_episode", "root"), ("submissions_submission", "source")):
            if table in tables:
                moved = f"UPDATE {table} SET {column} = replace({column}, ?, ?)"
                database.execute(moved, (facts_of(pair)["made_in"], str(folder)))
    return installation


def migrate_or_copy(pair, installation):
    """Migrating takes seconds and changes only the database, so later callers get a copy."""
    if pair not in upgraded:
        with installation.running() as connection:
            boot()
            upgraded[pair] = sqlite3.connect(":memory:")
            connection.connection.backup(upgraded[pair])
    with closing(sqlite3.connect(installation.file)) as database:
        upgraded[pair].backup(database)
