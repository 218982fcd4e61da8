import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.db import OperationalError
from django.db.utils import ConnectionHandler

from jobs.sqlite import base

INSERT = "INSERT INTO numbers VALUES (%s)"


@pytest.fixture
def pair(tmp_path, django_db_blocker):
    """Keepset's cursor on a database, and another program's connection to it."""
    path = tmp_path / "numbers.sqlite3"
    ours = ConnectionHandler({"default": {"ENGINE": "jobs.sqlite", "NAME": path}})["default"]
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.executescript("PRAGMA journal_mode=WAL; CREATE TABLE numbers (n)")
        with django_db_blocker.unblock(), closing(ours):
            yield ours.cursor(), other


def test_a_write_outwaits_sqlites_own_patience_and_is_made_once(pair):
    cursor, other = pair
    other.execute("BEGIN IMMEDIATE")
    with ThreadPoolExecutor(1) as beside:
        writing = beside.submit(cursor.execute, INSERT, [1])
        time.sleep(20 * base.TRY_MS / 1000)
        assert not writing.done()
        other.execute("COMMIT")
        writing.result()
    assert other.execute("SELECT n FROM numbers").fetchall() == [(1,)]


def test_a_write_gives_up_on_a_lock_that_is_never_freed(pair, monkeypatch):
    cursor, other = pair
    monkeypatch.setattr(base, "LONGEST_WAIT_S", 0.02)
    other.execute("BEGIN IMMEDIATE")
    with pytest.raises(OperationalError, match="locked"):
        cursor.execute(INSERT, [1])


def test_a_write_on_rows_that_have_changed_since_they_were_read_is_not_tried_again(pair):
    cursor, other = pair
    cursor.execute("BEGIN")
    cursor.execute("SELECT n FROM numbers").fetchall()
    other.execute("INSERT INTO numbers VALUES (1)")
    tries = []
    cursor.db.connection.set_trace_callback(tries.append)
    with pytest.raises(OperationalError, match="locked"):
        cursor.execute(INSERT, [2])
    assert len(tries) == 1


def test_emptying_the_write_ahead_log_waits_for_a_reader_of_its_old_pages(pair, tmp_path):
    cursor, other = pair
    other.execute("BEGIN")
    other.execute("SELECT n FROM numbers").fetchall()
    cursor.execute(INSERT, [1])
    cursor.db.inc_thread_sharing()
    with ThreadPoolExecutor(1) as beside:
        emptying = beside.submit(base.empty_write_ahead_log, cursor.db)
        time.sleep(20 * base.TRY_MS / 1000)
        assert not emptying.done()
        other.execute("ROLLBACK")
        assert emptying.result()
    assert (tmp_path / "numbers.sqlite3-wal").stat().st_size == 0
    assert cursor.execute("PRAGMA busy_timeout").fetchall() == [(base.TRY_MS,)]
