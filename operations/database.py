"""A process's first queries, which may find the database away."""

import logging
from collections.abc import Callable

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection

from inputs.disk import why_full
from inputs.errors import BadInput
from jobs.outages import is_outage, patiently

logger = logging.getLogger(__name__)


def start_with(step: Callable[[], object], *, wait: bool) -> None:
    """Does a step that is safe to repeat. Raises `BadInput` if the database does not let it.

    With `wait`, it is repeated while the database is away, for KEEPSET_DATABASE_WAIT_S.
    """
    try:
        try:
            step()
        except (OperationalError, InterfaceError) as error:
            if not (wait and is_outage(error)):
                raise
            said = "Waiting for the database, for up to %g seconds. %s"
            logger.error(said, settings.KEEPSET_DATABASE_WAIT_S, _one_line(error))
            connection.close()
            patiently(step)
    except (OperationalError, InterfaceError) as error:
        said = why_full(error) or f"Cannot open the database: {_one_line(error)}"
        raise BadInput(said) from error


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())
