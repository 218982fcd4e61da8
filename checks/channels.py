"""An episode's state and action, channel by channel, each with a scale that is free of units."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from checks.angles import continuous
from checks.latest import cache_latest
from checks.measurements import Logbook, Measurements, Trace
from checks.motion import FEWEST_LEVELS, bridged, moves
from checks.series import Floats
from checks.unnamed_grippers import Table, unnamed_grippers
from episodes.formats.episode import Side

FEWEST_ROWS = 5
FEWEST_CHANGES = 10
SIDES: tuple[Side, Side] = ("left", "right")
RATE = re.compile(r"vel(?!o)|veloc|speed|twist|delta|(?<![a-z])dq(?![a-z])")
NOT_MOTION = re.compile(
    r"effort|torque|force|wrench|accel|gyro|tactile|contact|pressure|volt|temperature|stamp"
    r"|(?<![a-z])(tau|imu|load|time|currents?$)(?![a-z])"
)
SHARE_OF_READING = 0.05
SHARE_OF_LARGEST = 0.3

Steps = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Channel:
    log: Logbook
    trace: Trace
    index: int
    times: Floats
    period_s: float
    values: Floats
    """With holes bridged and angles unwrapped."""
    range: float
    typical_range: float
    """Of the channels of its kind, joint or gripper, that move in the same signal."""
    moves: bool
    """False for noise, and for a channel that has only a few levels."""
    is_gripper: bool

    @property
    def name(self) -> str:
        return self.trace.names[self.index]

    @property
    def scale(self) -> float:
        """What counts as a large movement. A resting joint has only noise for a range."""
        return max(self.range, self.typical_range)

    @property
    def is_state(self) -> bool:
        return self.trace.role == "state"

    @cached_property
    def is_rate(self) -> bool:
        return bool(RATE.search(f"{self.trace.name} {self.name}".lower()))

    @cached_property
    def side(self) -> Side | None:
        label = f"{self.trace.name} {self.name}".lower()
        named = [side for side in SIDES if side in label]
        return self.trace.side or (named[0] if len(named) == 1 else None)

    @cached_property
    def steps(self) -> Steps:
        """Step i leads from row i to the next; NaN beside a hole."""
        known = np.isfinite(self.trace.values[:, self.index])
        steps = np.where(known[1:] & known[:-1], np.diff(self.values), np.nan)
        return steps.astype(np.float32)

    @cached_property
    def sizes(self) -> Steps:
        return np.fmax(np.abs(self.steps), 0)

    @cached_property
    def fast_step(self) -> float:
        return float(np.percentile(self.sizes, 95))

    @cached_property
    def resolution(self) -> float:
        return float(self.sizes[self.sizes > 0].min(initial=np.inf))

    @cached_property
    def is_stepwise(self) -> bool:
        """Whether it is refreshed less often than it is logged, and so always holds and leaps."""
        changes = self.sizes > 0
        count = changes.sum()
        return bool(count >= FEWEST_CHANGES and (changes[1:] & changes[:-1]).sum() < count / 4)

    @cached_property
    def is_switch(self) -> bool:
        """A mode or a button, which leaps by nature."""
        return self.range < FEWEST_LEVELS and bool((self.values == self.values.round()).all())

    def rows(self, seconds: float) -> int:
        return max(round(seconds / self.period_s), 1)

    def on(self, times: Floats) -> Floats:
        return self.values if times is self.times else np.interp(times, self.times, self.values)


@cache_latest
def channels(episode: Measurements) -> list[Channel]:
    """Positions, velocities and their commands. Forces and the like are left out."""
    tables = {table: log for log in episode.logs for table in _tables(log)}
    named = any(trace.grippers for log in episode.logs for trace in log.traces)
    untold = [table for table in tables if table.trace.grippers is None and not named]
    inferred = unnamed_grippers(untold)
    return [
        each
        for table, log in tables.items()
        for each in _of_table(log, table, table.trace.grippers or inferred.get(table, []))
    ]


def positions(episode: Measurements) -> list[Channel]:
    """Where the robot was measured to be."""
    return [each for each in channels(episode) if each.is_state and not each.is_rate]


def by_trace(some: list[Channel]) -> list[list[Channel]]:
    groups: dict[int, list[Channel]] = {}
    for channel in some:
        groups.setdefault(id(channel.trace), []).append(channel)
    return list(groups.values())


def _tables(log: Logbook) -> Iterator[Table]:
    if log.count < FEWEST_ROWS or not (period_s := log.period_s):
        return
    times = np.maximum.accumulate(log.times_s)
    for trace in log.traces:
        if trace.role not in ("state", "action") or not trace.values.size:
            continue
        columns = np.array([bridged(column.astype(np.float64)) for column in trace.values.T])
        kept = [
            index
            for index, name in enumerate(trace.names)
            if not NOT_MOTION.search(name.lower()) and not NOT_MOTION.search(trace.name.lower())
        ]
        yield Table(trace, times, period_s, continuous(columns.T).T, kept)


def _of_table(log: Logbook, table: Table, grippers: list[int]) -> Iterator[Channel]:
    columns, clock = table.columns, (table.times, table.period_s)
    ranges, moving = np.ptp(columns, axis=1), {i for i in table.kept if moves(columns[i])}
    for kind in (False, True):
        alike = [index for index in table.kept if (index in grippers) == kind]
        typical = _typical_range(columns[alike], [ranges[i] for i in alike if i in moving])
        for i in alike:
            own = float(ranges[i])
            yield Channel(log, table.trace, i, *clock, columns[i], own, typical, i in moving, kind)


def _typical_range(columns: Floats, spans: list[float]) -> float:
    """It leans high, because a joint, an arm or the whole robot may rest and still drift."""
    if not len(columns):
        return 0.0
    least = SHARE_OF_READING * np.median(np.abs(columns).max(axis=1))
    ordered = sorted(spans) or [0.0]
    upper_quartile = ordered[3 * (len(ordered) - 1) // 4]
    return float(max(least, upper_quartile, SHARE_OF_LARGEST * ordered[-1]))
