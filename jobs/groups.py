"""Making many jobs' last writes in one transaction, which costs far less than one for each."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from django.db import connection, transaction

from jobs.actions import Write, enqueuing_together
from jobs.reading_once import reading_once_for_group

# A group takes no further write after this long, since experts wait for the same locks.
# On SQLite that is the whole database.
LONGEST_S = 0.2
# Whoever waits for SQLite's lock looks at least every 2 ms, and must find it free.
REST_S = 0.003
# A group takes its locks in no order. So it must give way before anyone has waited a second for
# it, when PostgreSQL looks for a deadlock and might end that other transaction.
LAST_STATEMENT_S, LOCK_WAIT_MS = 0.6, 300
Key = TypeVar("Key")


def write_in_groups(
    begun: Iterable[tuple[Key, Write]],
) -> Iterator[tuple[list[tuple[Key, Write]], bool]]:
    """Makes the writes in order, and yields each group with whether it has committed.

    If one write fails, its group rolls back. The rest would likely wait for the same lock, so they
    come with it, for the caller to try each by itself.
    """
    waiting = deque(begun)
    while waiting:
        group, deadline = [waiting.popleft()], time.monotonic() + LONGEST_S
        try:
            with _transaction():
                group[0][1]()
                while waiting and time.monotonic() < deadline:
                    group.append(waiting.popleft())
                    group[-1][1]()
        except Exception:
            yield [*group, *waiting], False
            return
        yield group, True
        if waiting:
            time.sleep(REST_S)


@contextmanager
def _transaction() -> Iterator[None]:
    with transaction.atomic(), _giving_way(), reading_once_for_group(), enqueuing_together():
        yield
        # After an error that a write has caught, Django would roll back without a word.
        connection.validate_no_broken_transaction()


@contextmanager
def _giving_way() -> Iterator[None]:
    if connection.vendor == "sqlite":
        yield
        return
    deadline = time.monotonic() + LAST_STATEMENT_S

    def in_time(execute: Callable[..., Any], *statement: Any) -> Any:
        if time.monotonic() > deadline:
            raise TimeoutError("The group has held its locks for too long.")
        return execute(*statement)

    with connection.cursor() as cursor:
        cursor.execute(f"SET LOCAL lock_timeout = {LOCK_WAIT_MS}")
    with connection.execute_wrapper(in_time):
        yield
