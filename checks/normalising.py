"""What becomes of a column's rows when a trainer normalises them by the declared statistics."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from checks.series import Floats
from episodes.formats.moments import Moments

# LeRobot adds this to a std before it divides.
EPSILON = 1e-8
# Shares of a channel's size that sums in float32 lose: of a mean, and of a std taken from squares.
MEAN_ROUNDING = 1e-4
STD_ROUNDING = 1e-3
# A channel that varies by less than this share of its size holds one float32 value.
CONSTANT = 1e-6
# A channel rests if it varies by less than this share of what the column's median channel does.
RESTING = 0.1


@dataclass(frozen=True)
class Limits:
    shift: float
    """How many declared standard deviations the mean may lie from 0."""
    scale: float
    """How many times too wide or too narrow the values may come out."""
    overshoot: float
    """The share of the declared range by which values may lie outside it."""


NOTICEABLE = Limits(shift=0.05, scale=1.05, overshoot=0.02)
HARMFUL = Limits(shift=0.5, scale=1.5, overshoot=0.5)
# For the noise of a resting channel, and for a few episodes that keep to a corner of a larger set.
GROSS = Limits(shift=3, scale=10, overshoot=5)


@dataclass(frozen=True)
class Distortion:
    """For each channel. Right statistics give no shift, no overshoot and factors of 1."""

    shift: Floats
    stretch: Floats
    squeeze: Floats
    overshoot: Floats
    divides_by_zero: NDArray[np.bool_]
    moves: NDArray[np.bool_]

    @classmethod
    def of(cls, declared: Moments, found: Moments) -> Self:
        size = np.fmax(np.abs(found.min), np.abs(found.max))
        slack, std_slack = MEAN_ROUNDING * size + EPSILON, STD_ROUNDING * size + EPSILON
        varies = found.std > CONSTANT * size + EPSILON
        typical = np.median(found.std[varies]) if varies.any() else np.inf
        moves = varies & (found.std >= RESTING * typical)
        std, span = declared.std + EPSILON, declared.max - declared.min + EPSILON
        outside = np.fmax(declared.min - found.min, found.max - declared.max)
        narrower = np.fmax(
            (declared.std - std_slack) / (found.std + EPSILON),
            (span - 2 * slack) / (found.max - found.min + EPSILON),
        )
        return cls(
            shift=np.fmax(np.abs(found.mean - declared.mean) - slack, 0) / std,
            stretch=np.fmax((found.std - std_slack) / std, 1),
            # People raise the std of a resting channel on purpose, to keep its noise small.
            squeeze=np.where(moves, np.fmax(narrower, 1), 1),
            overshoot=np.fmax(outside - slack, 0) / np.fmax(span, EPSILON),
            divides_by_zero=varies & (declared.std == 0),
            moves=moves,
        )

    def beyond(self, limits: Limits) -> NDArray[np.bool_]:
        return (
            self.divides_by_zero
            | (self.shift > limits.shift)
            | (np.maximum(self.stretch, self.squeeze) > limits.scale)
            | (self.overshoot > limits.overshoot)
        )

    def harmed(self, *, is_excerpt: bool) -> NDArray[np.bool_]:
        if not is_excerpt:
            return (self.beyond(HARMFUL) & self.moves) | self.beyond(GROSS)
        # Some joints rest in an excerpt that work in the whole set, but another unit shrinks all.
        far = self.beyond(GROSS) & self.moves
        most = bool(far.sum() > self.moves.sum() / 2)
        harmed: NDArray[np.bool_] = self.divides_by_zero | (self.stretch > GROSS.scale)
        return harmed | (far & most)

    def told(self, channel: int) -> str:
        """The worst that befalls a channel."""
        if self.divides_by_zero[channel]:
            return "varies, but is divided by a std of 0"
        shift, overshoot = self.shift[channel], self.overshoot[channel]
        stretch, squeeze = self.stretch[channel], self.squeeze[channel]
        ways = {
            f"is off centre by {shift:.2g} standard deviations": shift / HARMFUL.shift,
            f"comes out {stretch:.3g} times too wide": (stretch - 1) / (HARMFUL.scale - 1),
            f"comes out {squeeze:.3g} times too narrow": (squeeze - 1) / (HARMFUL.scale - 1),
            f"leaves its declared range by {overshoot:.0%} of it": overshoot / HARMFUL.overshoot,
        }
        return max(ways, key=ways.__getitem__)


def is_excerpt(declared: Moments, found: Moments) -> bool:
    """Whether the statistics could be those of a larger set that holds these rows."""
    if Distortion.of(declared, found).overshoot.max() > NOTICEABLE.overshoot:
        return False
    if declared.rows is not None:
        return declared.rows > (found.rows or 0)
    spare = np.fmax(found.min - declared.min, declared.max - found.max)
    return bool((spare > NOTICEABLE.overshoot * (declared.max - declared.min) + EPSILON).any())
