"""How far a joint goes, while its action holds one value, that this value does not account for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from checks.channels import Channel
from checks.rules.joints.holds import Hold
from checks.series import Floats

RESPONSE_S = 0.4
REST_S = 1.0
# Shares of the distance at which the joint began.
ARRIVED, NEARING, OVERSHOOT = 0.25, 0.5, 0.6
AT_REST = 0.03
PROMPT = 0.25
AT_THE_STOP = 0.1


@dataclass(frozen=True, eq=False)
class Spell:
    """A joint's readings while an action holds."""

    hold: Hold
    joint: Channel

    @cached_property
    def rows(self) -> slice:
        """On the joint's clock."""
        times = self.hold.channel.times
        first = np.searchsorted(self.joint.times, times[self.hold.start])
        return slice(first, np.searchsorted(self.joint.times, times[self.hold.stop - 1], "right"))

    @cached_property
    def path(self) -> Floats:
        """From when it has had time to answer the action before."""
        return self.joint.values[self.rows][self.joint.rows(RESPONSE_S) :]

    @property
    def is_whole(self) -> bool:
        return not self.hold.channel.range

    @cached_property
    def travel(self) -> float:
        return float(np.ptp(self.path)) if len(self.path) else 0.0

    @cached_property
    def pace(self) -> float:
        return pace(self.path, self.joint.rows(REST_S))

    @property
    def reversal(self) -> float:
        """There and back, which no constant position or velocity asks for, in any unit."""
        return min(_rise(self.path), _rise(-self.path))

    @property
    def after_rest(self) -> float:
        """What it travels after it has stood still."""
        rows = self.joint.rows(REST_S)
        if len(self.path) <= rows or np.ptp(self.path[:rows]) > AT_REST * self.travel:
            return 0.0
        return self.travel

    @property
    def presses(self) -> bool:
        """Whether it is told to pass its stop and mostly lies against it, unless pushed off."""
        values = self.joint.values
        stop = float(np.clip(self.hold.value, values.min(), values.max()))
        is_beyond = self.hold.value and stop != self.hold.value
        return bool(
            is_beyond and abs(np.median(self.path) - stop) <= AT_THE_STOP * self.joint.range
        )

    def away_from(self, target: float) -> float:
        return _rise(np.abs(self.path - target))

    def nears(self, target: float, share: float = NEARING) -> bool:
        return bool(abs(self.path[-1] - target) <= share * self._first_gap(target))

    def settles_on(self, target: float) -> bool:
        """As after a step command, perhaps with an overshoot."""
        swing = OVERSHOOT * self._first_gap(target)
        prompt = np.ptp(self.path[: self.joint.rows(REST_S)]) >= PROMPT * self.pace
        arrives = self.nears(target, ARRIVED) and self.away_from(target) <= swing
        return bool(prompt and arrives)

    def _first_gap(self, target: float) -> float:
        return float(abs(self.joint.values[self.rows.start] - target))


def pace(path: Floats, rows: int) -> float:
    """The furthest that it gets in so many rows."""
    rows = max(min(rows, len(path) - 1), 1)
    return float(np.abs(path[rows:] - path[:-rows]).max(initial=0))


def _rise(path: Floats) -> float:
    return float((path - np.minimum.accumulate(path)).max())
