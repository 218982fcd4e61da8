"""What cameras and logs have in common: a clock, and perhaps a failure to read them."""

from functools import lru_cache
from typing import Self

import numpy as np
from pydantic import Field

from checks.series import Span
from episodes.formats.errors import Missing, NotDownloaded, NotRead, Unreadable
from episodes.formats.stored import Stored


class Failure(Stored):
    missing: bool = Field(description="Nothing is there, rather than something that is damaged")
    why: str
    at_s: float | None = None
    not_read: bool = Field(default=False, description="The recording itself may be sound")

    @classmethod
    def of(cls, error: Unreadable | NotRead) -> Self:
        if isinstance(error, NotRead):
            return cls(missing=isinstance(error, NotDownloaded), why=str(error), not_read=True)
        at_s = None if error.at_s is None else round(error.at_s, 4)
        return cls(missing=isinstance(error, Missing), why=str(error), at_s=at_s)


class Stream(Stored):
    name: str
    file: str | None = None
    failure: Failure | None = None
    times_s: list[float] = Field(default=[], description="Each sample, on the episode's timeline")

    @property
    def count(self) -> int:
        return len(self.times_s)

    @property
    def period_s(self) -> float:
        """The usual time between samples; 0 if there are too few to tell."""
        return _period_s(tuple(self.times_s))

    @property
    def end_s(self) -> float:
        return round(max(self.times_s, default=0) + self.period_s, 4)

    def interval(self, span: Span) -> tuple[float, float]:
        """When a half-open run of samples starts and ends."""
        start, stop = span
        start_s = max(self.times_s[start], 0)
        end_s = self.times_s[stop] if stop < self.count else self.end_s
        return start_s, end_s if end_s > start_s else round(start_s + (self.period_s or 0.001), 4)


@lru_cache(maxsize=16)
def _period_s(times_s: tuple[float, ...]) -> float:
    steps = np.diff(times_s)
    return float(np.median(steps[steps > 0])) if (steps > 0).any() else 0.0
