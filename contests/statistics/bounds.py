"""Exact binomial bounds: x misses among n examples, against a ceiling a, at a level d."""

from itertools import count

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray


def upper(x: int, n: int, d: float) -> float:
    """The one-sided Clopper-Pearson bound, which the true rate exceeds with chance at most d."""
    if x == n:
        return 1.0
    return float(scipy.stats.beta.isf(d, x + 1, n - x))


def allowed(n: int, a: float, d: float) -> int:
    """The most misses that still prove the ceiling, or -1 if even none would not."""
    return int(allowed_at_levels(n, a, d))


def allowed_at_levels(n: int, a: float, levels: ArrayLike) -> NDArray[np.intp]:
    return (
        np.searchsorted(scipy.stats.binom.cdf(np.arange(n + 1), n, a), np.asarray(levels), "right")
        - 1
    )


def chances(x: NDArray[np.intp], m: int, n_sealed: int, a: float, d: float) -> NDArray[np.float64]:
    """For each x, how likely x misses among m ranking examples are to precede a sealed pass."""
    # The distribution is slow to evaluate, and a great many panels share a few counts.
    seen = np.flatnonzero(np.bincount(x.ravel()))
    table = np.zeros(m + 1)
    table[seen] = scipy.stats.betabinom.cdf(
        allowed(n_sealed, a, d), n_sealed, seen + 1, m - seen + 1
    )
    return table[x]


def power(n: int, a: float, d: float, p: float) -> float:
    """How likely a panel whose true rate is p is to pass on n examples."""
    return float(scipy.stats.binom.cdf(allowed(n, a, d), n, p))


def sample_size(a: float, d: float, p: float = 0.0, wanted_power: float = 0.8) -> int:
    """The fewest examples on which a panel whose true rate is p passes with the wanted power."""
    if not (0 <= p < a and wanted_power < 1):
        raise ValueError("The true rate must be below the ceiling, and the power below 1.")
    # Power only rises at a size that allows one more miss, so no other size need be tried.
    sizes = (x + 1 + int(scipy.stats.nbinom.ppf(1 - d, x + 1, a)) for x in count())
    return next(n for n in sizes if power(n, a, d, p) >= wanted_power)
