"""The arithmetic of audits: a drift detector, and the bound on what a lot still hides.

A stream is the audits of one seat, class and source in intake order, True for a miss. Audits are
numbered from 1, and p0 is the miss rate that the seat is held to.
"""

from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from math import log

import numpy as np
from numpy.typing import NDArray
from scipy.stats import hypergeom

RISK = 0.05
# Half of the detector's stake is on a drift that starts within this many audits.
HORIZON = 200
SIZES_AT_ONCE = 64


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


def most_critical(lot: int, n: int, x: int) -> int:
    """D: the most critical episodes that a lot plausibly holds, when n drawn from it showed x."""
    if not 0 <= x <= n <= lot:
        raise ValueError(f"{x} critical among {n} cannot be drawn from a lot of {lot}.")
    if n == 0:
        return lot

    def implausible(critical: int) -> bool:
        return bool(hypergeom.cdf(x, lot, critical, n) <= RISK)

    return bisect_left(range(lot + 1), True, key=implausible) - 1


def lot_bound(lot: int, n: int, x: int) -> float:
    """The highest plausible share of critical episodes, once the x that were found are removed."""
    hidden = most_critical(lot, n, x) - x
    return hidden / (lot - x) if hidden else 0.0


def chance_of_passing(lot: int, n: int, limit: float, share: float) -> float:
    """How likely a sample of n is to release a lot of which this share is critical."""
    return float(_chances(lot, np.array([n]), limit, share)[0])


@lru_cache
def sample_size(lot: int, limit: float) -> int:
    """The fewest episodes that release nine lots in ten, of those at a fifth of the limit.

    It reads nothing that audits have found: a size chosen by their outcome would void the bound.
    """
    for first in range(1, lot + 1, SIZES_AT_ONCE):
        sizes = np.arange(first, min(first + SIZES_AT_ONCE, lot + 1))
        if (enough := sizes[_chances(lot, sizes, limit, limit / 5) >= 0.9]).size:
            return int(enough[0])
    return 0


def _chances(lot: int, sizes: NDArray[np.int64], limit: float, share: float) -> NDArray[np.float64]:
    critical = round(share * lot)
    n, found = np.meshgrid(sizes, np.arange(min(sizes.max(), critical) + 1), indexing="ij")
    too_many = np.floor(found + limit * (lot - found) + 1e-9) + 1
    # The tail is slow to sum, and is small only below the mean.
    passes = found < n * too_many / lot
    passes[passes] = hypergeom.cdf(found[passes], lot, too_many[passes], n[passes]) <= RISK
    chances = np.zeros(n.shape)
    chances[passes] = hypergeom.pmf(found[passes], lot, critical, n[passes])
    return np.where(sizes == lot, 1.0, chances.sum(axis=1))


def _stake(t: int) -> float:
    return HORIZON / ((HORIZON + t - 1) * (HORIZON + t))


def _payoff(miss: bool, p0: float) -> float:
    return (2 if miss else 1) / (1 + p0)
