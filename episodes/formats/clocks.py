"""From a stream's own timestamps to the episode's one timeline."""

import re

import numpy as np

from episodes.formats.errors import Unreadable
from episodes.formats.parquet import Floats
from episodes.formats.sources import TimeUnit

PER_SECOND: dict[TimeUnit, float] = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
# Seconds since 1970, from 2001 to 2096.
CALENDAR_S = (1e9, 4e9)


def per_second(stamps: Floats, name: str, unit: TimeUnit | None = None) -> float:
    """Ticks in a second: as declared, as the clock's name ends, or as only a calendar reads."""
    if unit:
        return PER_SECOND[unit]
    ending = re.findall("[a-zµ]+", f"_ {name.lower()}")[-1:]
    known = np.abs(stamps[np.isfinite(stamps)])
    usual = float(np.median(known)) if len(known) else 0
    for each, ticks in PER_SECOND.items():
        if ending == [each] or CALENDAR_S[0] <= usual / ticks < CALENDAR_S[1]:
            return ticks
    return 1


def forwards(stamps: Floats) -> Floats:
    """The times, with each that is unknown or out of order put between its neighbours.

    The checks judge the clock as recorded. Everything else needs one that only advances.
    """
    places = np.flatnonzero(np.isfinite(stamps))
    if not len(places):
        raise Unreadable("None of its timestamps is a number.")
    known = stamps[places]
    # One stamp far ahead would otherwise put all that follow it out of order.
    ahead = np.zeros(len(known), dtype=bool)
    ahead[1:-1] = (known[1:-1] > known[2:]) & (known[2:] > known[:-2])
    places, known = places[~ahead], known[~ahead]
    advancing = np.r_[True, known[1:] > np.maximum.accumulate(known)[:-1]]
    places, known = places[advancing], known[advancing]
    if len(known) == 1 and len(stamps) > 2:
        raise Unreadable("Its timestamps never advance.")
    step = float(np.median(np.diff(known) / np.diff(places))) if len(known) > 1 else 0
    rows = np.arange(len(stamps))
    beyond = rows - np.clip(rows, places[0], places[-1])
    return np.asarray(np.interp(rows, places, known) + beyond * step, dtype=np.float64)
