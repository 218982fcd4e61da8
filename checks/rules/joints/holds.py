"""Stretches in which a channel repeats one reading, and how they begin and end."""

from dataclasses import dataclass

import numpy as np

from checks.channels import Channel, Steps
from checks.series import Span, runs

FEWEST_STEPS = 3
EDGE_STEPS = 5
LEAP = 3.0
UNSLOWED = 0.7
# Shares of a channel's fast step.
CREEP, BRISK = 0.05, 0.2
FEWEST_TICKS = 4
ZIGZAG_SHARE = 0.005
RARER = 3
# A cheap servo has some thousand ticks in its range, and rests on one of them.
FINE_TICKS = 3000


@dataclass(frozen=True)
class Hold:
    channel: Channel
    start: int
    stop: int

    @property
    def rows(self) -> Span:
        return self.start, self.stop

    @property
    def seconds(self) -> float:
        return (self.stop - self.start) * self.channel.period_s

    @property
    def value(self) -> float:
        return float(self.channel.values[self.start])

    @property
    def before(self) -> Steps:
        """The sizes of the steps that lead to it, nearest first."""
        return self.channel.sizes[max(self.start - EDGE_STEPS, 0) : self.start][::-1]

    @property
    def after(self) -> Steps:
        return self.channel.sizes[self.stop - 1 : self.stop - 1 + EDGE_STEPS]

    @property
    def leap(self) -> float:
        """The step with which it catches up; 0 if it moves off as a body would."""
        after = self.after
        if not len(after) or after[0] < FEWEST_TICKS * self.channel.resolution:
            return 0.0
        return float(after[0]) if after[0] >= LEAP * after[1:3].max(initial=0) else 0.0

    @property
    def at_extreme(self) -> bool:
        values = self.channel.values
        return bool(self.channel.range) and self.value in (values.min(), values.max())

    def is_abrupt(self, edge: Steps, pace: float = CREEP) -> bool:
        """Whether it stops without slowing, as friction cannot. The nearest step may be partial."""
        if len(edge) < EDGE_STEPS:
            return False
        ticks = FEWEST_TICKS * self.channel.resolution
        least = max(UNSLOWED * edge.max(), ticks, pace * self.channel.fast_step)
        return bool(edge[:2].max() >= least)

    def is_corner(self, edge: Steps) -> bool:
        return self.is_abrupt(edge, BRISK)

    def is_unnatural(self, kin: list[Channel]) -> bool:
        """Whether these sensors are too fine and too noisy ever to repeat for so long."""
        fine = self.channel.scale >= FINE_TICKS * min(each.resolution for each in kin)
        if not fine or self.channel.is_stepwise:
            return False
        if np.mean([_zigzag_share(each) for each in kin]) < ZIGZAG_SHARE:
            return False
        longest = [self._longest_other(each) for each in kin]
        return bool(RARER * np.median(longest) <= self.stop - self.start)

    def _longest_other(self, channel: Channel) -> int:
        repeats = channel.steps == 0
        repeats[self.start : self.stop] = False
        return max((stop - start + 1 for start, stop in runs(repeats)), default=1)


def holds(channel: Channel, shortest_s: float, *, tolerance: float = 0) -> list[Hold]:
    fewest = max(channel.rows(shortest_s) - 1, FEWEST_STEPS)
    spans = runs(np.abs(channel.steps) <= tolerance)
    return [Hold(channel, start, stop + 1) for start, stop in spans if stop - start >= fewest]


def _zigzag_share(channel: Channel) -> float:
    turns = channel.steps[1:] * channel.steps[:-1] < 0
    return float((turns[1:] & turns[:-1]).mean())
