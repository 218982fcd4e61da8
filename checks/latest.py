"""Sharing a result between the checks of one episode."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from checks.measurements import Measurements

Result = TypeVar("Result")


def once_per_episode(derive: Callable[[Measurements], Result]) -> Callable[[Measurements], Result]:
    """Remembers the latest episode by identity: `functools` would have to hash its arrays."""
    latest: tuple[Measurements, Result] | None = None

    @wraps(derive)
    def remembered(episode: Measurements) -> Result:
        nonlocal latest
        known = latest
        if known is None or known[0] is not episode:
            known = latest = episode, derive(episode)
        return known[1]

    return remembered
