"""A plugin that fails any test in which a module but `batches.transitions` writes an intake."""

import re
import sys
from pathlib import Path

from django.db.backends.signals import connection_created

ROOT = Path(__file__).parent.parent
WRITE = re.compile(r'\s*(UPDATE|INSERT( OR \w+)? INTO|DELETE FROM) "?batches_intake"?\s', re.I)
# Tests set scenes, migrations and backups copy rows, and `jobs` only runs statements.
ALLOWED = re.compile(r"batches/transitions\.py|tests/|.*/migrations/|.*/backups/")
PASSING = re.compile(r"jobs/(prepared|cursors)\.py|\.venv/")


def guard(execute, sql, params, many, context):
    if isinstance(sql, str) and WRITE.match(sql) and not ALLOWED.match(writer := _writer()):
        raise AssertionError(f"{writer} writes an intake. Only batches/transitions.py may.")
    return execute(sql, params, many, context)


def _writer():
    frame = sys._getframe(2)
    while frame:
        path = Path(frame.f_code.co_filename)
        if path.is_relative_to(ROOT) and not PASSING.match(
            name := path.relative_to(ROOT).as_posix()
        ):
            return name
        frame = frame.f_back
    return "Unknown code"


def _watch(connection, **_):
    if guard not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, guard)


connection_created.connect(_watch)
