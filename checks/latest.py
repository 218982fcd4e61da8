"""Sharing a result between callers that ask about one object in turn, as an episode's checks do."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

Given = TypeVar("Given")
Result = TypeVar("Result")


def cache_latest(derive: Callable[[Given], Result]) -> Callable[[Given], Result]:
    """Remembers the latest argument by identity: `functools` would have to hash all of it."""
    latest: tuple[Given, Result] | None = None

    @wraps(derive)
    def remembered(given: Given) -> Result:
        nonlocal latest
        known = latest
        if known is None or known[0] is not given:
            known = latest = given, derive(given)
        return known[1]

    return remembered
