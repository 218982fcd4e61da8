"""An episode's state and action, channel by channel, each with a scale that is free of units."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from checks.angles import continuous
from checks.latest import once_per_episode
from checks.measurements import Logbook, Measurements, Trace
from checks.motion import FEWEST_LEVELS, bridged, moves
from checks.series import Floats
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
NEAR_AN_END = 0.15
TIME_AT_THE_ENDS = 0.85
SHORTEST_STROKE = 0.2
LONGEST_STROKE_S = 1.0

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


@once_per_episode
def channels(episode: Measurements) -> list[Channel]:
    """Positions, velocities and their commands. Forces and the like are left out."""
    named = any(trace.grippers for log in episode.logs for trace in log.traces)
    return [each for log in episode.logs for each in _of_log(log, infer_grippers=not named)]


def positions(episode: Measurements) -> list[Channel]:
    """Where the robot was measured to be."""
    return [each for each in channels(episode) if each.is_state and not each.is_rate]


def by_trace(some: list[Channel]) -> list[list[Channel]]:
    groups: dict[int, list[Channel]] = {}
    for channel in some:
        groups.setdefault(id(channel.trace), []).append(channel)
    return list(groups.values())


def _of_log(log: Logbook, *, infer_grippers: bool) -> Iterator[Channel]:
    if log.count < FEWEST_ROWS or not (period_s := log.period_s):
        return
    times = np.maximum.accumulate(log.times_s)
    for trace in log.traces:
        if trace.role not in ("state", "action") or not trace.values.size:
            continue
        columns = np.array([bridged(column.astype(np.float64)) for column in trace.values.T])
        columns = continuous(columns.T).T
        grippers = trace.grippers or []
        if infer_grippers and trace.grippers is None:
            grippers = _behave_as_grippers(columns, period_s)
        kept = [
            index
            for index, name in enumerate(trace.names)
            if not NOT_MOTION.search(name.lower()) and not NOT_MOTION.search(trace.name.lower())
        ]
        ranges, moving = np.ptp(columns, axis=1), {i for i in kept if moves(columns[i])}
        for kind in (False, True):
            alike = [index for index in kept if (index in grippers) == kind]
            typical = _typical_range(columns[alike], [ranges[i] for i in alike if i in moving])
            for i in alike:
                own = float(ranges[i])
                yield Channel(
                    log, trace, i, times, period_s, columns[i], own, typical, i in moving, kind
                )


def _typical_range(columns: Floats, spans: list[float]) -> float:
    """It leans high, because a joint, an arm or the whole robot may rest and still drift."""
    if not len(columns):
        return 0.0
    least = SHARE_OF_READING * np.median(np.abs(columns).max(axis=1))
    ordered = sorted(spans) or [0.0]
    upper_quartile = ordered[3 * (len(ordered) - 1) // 4]
    return float(max(least, upper_quartile, SHARE_OF_LARGEST * ordered[-1]))


def _behave_as_grippers(columns: Floats, period_s: float) -> list[int]:
    """A gripper comes last in its arm's channels, and darts between two levels."""
    width = len(columns)
    lasts = {width - 1, width // 2 - 1} if width >= 12 and width % 2 == 0 else {width - 1}
    return [index for index in sorted(lasts) if _darts(columns[index], period_s)]


def _darts(values: Floats, period_s: float) -> bool:
    if (extent := np.ptp(values)) <= SHORTEST_STROKE * np.abs(values).max():
        return False
    share = (values - values.min()) / extent
    between = np.abs(share - 0.5) < 0.5 - NEAR_AN_END
    strokes = np.count_nonzero(np.diff(share > 0.5))
    return bool(
        between.mean() <= 1 - TIME_AT_THE_ENDS
        and 1 < (share > 0.5).sum() < len(share) - 1
        and between.sum() * period_s <= strokes * LONGEST_STROKE_S
        and strokes * LONGEST_STROKE_S <= len(values) * period_s
    )
