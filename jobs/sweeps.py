"""The periodic searches for finished or overdue work."""

import logging
import time
from collections.abc import Callable, Iterable
from threading import Thread
from typing import TypeVar

from django.conf import settings
from django.db import connection
from django.utils.module_loading import import_string

from jobs.outages import is_outage

AFTER_FAILURE_S = 2
T = TypeVar("T")
logger = logging.getLogger(__name__)


def sweep() -> None:
    for_each(settings.KEEPSET_SWEEPS, lambda name: import_string(name)())


def repeat(do: Callable[[], object], pause_s: float, *, until: Callable[[], bool]) -> Thread:
    """Starts a thread that calls `do` again and again, and logs what it raises."""

    def loop() -> None:
        while not until():
            try:
                do()
                resume_at = time.monotonic() + pause_s
            except Exception:
                logger.exception("Background work failed, and will be tried again")
                connection.close()
                resume_at = time.monotonic() + max(pause_s, AFTER_FAILURE_S)
            while not until() and time.monotonic() < resume_at:
                time.sleep(0.1)
        connection.close()

    thread = Thread(target=loop, daemon=True)
    thread.start()
    return thread


def for_each(items: Iterable[T], do: Callable[[T], object]) -> None:
    """Calls `do` on every item, whatever it raises for some. Then raises the first error.

    Call it outside any transaction. It stops early only if the database is away.
    """
    first = None
    for item in items:
        try:
            do(item)
        except Exception as error:
            if is_outage(error):
                raise
            if first is not None:
                logger.exception("The sweep of %s failed", item)
            first = first or error
    if first is not None:
        raise first
