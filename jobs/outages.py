"""Telling a database that is away from a query that is wrong."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection

PAUSE_S = 1
T = TypeVar("T")
logger = logging.getLogger(__name__)


def is_outage(error: BaseException) -> bool:
    """PostgreSQL's classes 08 and 57P, or a loss that the server had no chance to name."""
    if not isinstance(error, OperationalError | InterfaceError):
        return False
    state = getattr(error.__cause__, "sqlstate", "")
    return state is None or state.startswith(("08", "57P"))


def patiently(attempt: Callable[[], T]) -> T:
    """Repeat it while the database is away, as in a restart. Call it outside any transaction."""
    deadline = time.monotonic() + settings.KEEPSET_DATABASE_WAIT_S
    while True:
        try:
            return attempt()
        except (OperationalError, InterfaceError) as error:
            if not is_outage(error) or time.monotonic() > deadline:
                raise
            logger.warning("The database is away: %s", error)
            connection.close()
            time.sleep(PAUSE_S)
