"""The statistics by which a trainer normalises a column, and how those of episodes add up."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from episodes.formats.parquet import Floats

# Beyond this a number is a fill value, and its square would overflow.
LARGEST = 1e18


class Moments(NamedTuple):
    """A value for each channel; NaN for one that holds no number."""

    min: Floats
    max: Floats
    mean: Floats
    std: Floats
    rows: float | None
    """None if whoever computed them does not say."""

    @classmethod
    def of(cls, values: Floats) -> Self:
        """Of rows by channels, without the values that are missing."""
        known = np.abs(values) < LARGEST
        if known.all():
            return cls(values.min(0), values.max(0), values.mean(0), values.std(0), len(values))
        values = np.where(known, values, np.nan)
        mean = _mean(values, 1)
        std = np.sqrt(_mean((values - mean) ** 2, 1))
        return cls(np.fmin.reduce(values), np.fmax.reduce(values), mean, std, len(values))

    @classmethod
    def pooled(cls, parts: Sequence[Self]) -> Self:
        """Of all their rows together. The parts have the same channels."""
        lows, highs, means, stds = np.array([part[:4] for part in parts]).swapaxes(0, 1)
        counts = [part.rows for part in parts]
        weights = np.array([[count or 1] for count in counts])
        mean = _mean(means, weights)
        std = np.sqrt(_mean(stds**2 + (means - mean) ** 2, weights))
        rows = None if None in counts else sum(filter(None, counts))
        return cls(np.fmin.reduce(lows), np.fmax.reduce(highs), mean, std, rows)


def _mean(values: Floats, weights: Floats | float) -> Floats:
    total = (~np.isnan(values) * weights).sum(axis=0)
    mean: Floats = np.nansum(values * weights, axis=0) / np.where(total > 0, total, np.nan)
    return mean
