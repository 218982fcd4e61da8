"""A median and a spread that outliers do not move."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import Field

from episodes.formats.stored import Stored

# Scales a median absolute deviation to a normal standard deviation.
MAD_TO_SIGMA = 1.4826


class Usual(Stored):
    median: float
    spread: float = Field(description="A robust standard deviation; 0 if most are equal")
    count: int

    @classmethod
    def of(cls, values: Sequence[float]) -> Self:
        median = float(np.median(values))
        spread = MAD_TO_SIGMA * float(np.median(np.abs(np.subtract(values, median))))
        return cls(median=median, spread=spread, count=len(values))
