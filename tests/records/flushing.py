"""Lets Django empty the tables after a transactional test, which the log's triggers refuse."""

from importlib import import_module

import pytest
from django.db import connection

triggers = import_module("records.migrations.0002_append_only")


@pytest.fixture(scope="session", autouse=True)
def flushable_log():
    operations, vendor = type(connection.ops), connection.vendor
    flush = operations.execute_sql_flush

    def flush_unprotected(self, statements):
        flush(self, [*triggers.UNPROTECT[vendor], *statements, *triggers.PROTECT[vendor]])

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(operations, "execute_sql_flush", flush_unprotected)
        yield
