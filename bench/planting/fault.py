"""What a planter is given and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from planting.take import Take

T = TypeVar("T")


class Unsuitable(Exception):
    """A person would not call this the fault, in this take. Another is drawn."""


@dataclass(frozen=True)
class Planted:
    take: Take
    details: dict[str, Any]
    interval: tuple[float, float] | None = None
    """In seconds; None is the whole episode."""


@dataclass(frozen=True)
class Draw:
    """The chance in one case."""

    rng: np.random.Generator
    turn: int
    neighbour: Take
    """Another take of the same rig."""

    def variant(self, *ways: T) -> T:
        """Each in turn, so that a few cases show every way in which a fault happens."""
        return ways[self.turn % len(ways)]

    def one_of(self, options: Sequence[T]) -> T:
        if not len(options):
            raise Unsuitable
        return options[self.rng.integers(len(options))]

    def between(self, low: float, high: float) -> float:
        return round(self.rng.uniform(low, high), 3)

    def sign(self) -> int:
        return self.one_of([-1, 1])

    def samples(self, low_s: float, high_s: float, rate: int) -> int:
        return max(1, round(self.between(low_s, high_s) * rate))

    def span(self, total: int, size: int, fits: Callable[[range], bool] | None = None) -> range:
        """A run that fits, with something sound on either side."""
        for start in self.rng.permutation(np.arange(2, total - size - 1)):
            span = range(start, start + size)
            if fits is None or fits(span):
                return span
        raise Unsuitable


Planter = Callable[[Take, Draw], Planted]


def seconds(span: range, rate: int) -> tuple[float, float]:
    return span.start / rate, span.stop / rate


def require(suitable: bool | np.bool_) -> None:
    if not suitable:
        raise Unsuitable
