"""The arithmetic of audits: the detector of drift.

A stream is the audits of one seat, class and source in intake order, True for a miss. Audits are
numbered from 1, and p0 is the miss rate that the seat is held to.
"""

from collections.abc import Sequence
from itertools import accumulate
from math import log

RISK = 0.05
# Half of the detector's stake is on a drift that starts within this many audits.
HORIZON = 200


def step(w: float, t: int, miss: bool, p0: float) -> float:
    """W after audit t: the winnings of a bet, begun anew at every audit, that p0 is exceeded."""
    return (w + _stake(t)) * _payoff(miss, p0)


def threshold(streams: int) -> float:
    """The W that raises an alarm, when a seat's risk is shared among this many streams."""
    return streams / RISK


def drift_start(misses: Sequence[bool], p0: float) -> int:
    """The number of the audit whose bet makes up most of W. Give the stream up to its alarm."""
    # A bet begun at t collects every payoff except those before t.
    before = [0.0, *accumulate(log(_payoff(miss, p0)) for miss in misses)]
    return max(range(1, len(misses) + 1), key=lambda t: log(_stake(t)) - before[t - 1])


def _stake(t: int) -> float:
    return HORIZON / ((HORIZON + t - 1) * (HORIZON + t))


def _payoff(miss: bool, p0: float) -> float:
    return (2 if miss else 1) / (1 + p0)
