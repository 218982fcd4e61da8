"""The periodic searches for finished or overdue work."""

import logging
from collections.abc import Callable, Iterable
from typing import TypeVar

from django.conf import settings
from django.utils.module_loading import import_string

from jobs.outages import is_outage

T = TypeVar("T")
logger = logging.getLogger(__name__)


def sweep() -> None:
    for_each(settings.KEEPSET_SWEEPS, lambda name: import_string(name)())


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
