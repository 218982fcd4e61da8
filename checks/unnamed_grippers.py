"""Picks out the grippers of an episode in which no name tells them."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from checks.gripper_likeness import correlations, likeness
from checks.measurements import Trace
from checks.series import Floats

ENOUGH = 3.0
ENOUGH_IF_COMMANDED = 2.0
# For a command whose place in the state holds something else.
ENOUGH_ALONE = 3.9
FEWEST_FOR_TWO_ARMS = 8
# Correlations.
FOLLOWS = 0.8
MIRRORS = 0.98


@dataclass(frozen=True, eq=False)
class Table:
    trace: Trace
    times: Floats
    period_s: float
    columns: Floats
    """Channels by rows, with holes bridged and angles unwrapped."""
    kept: list[int]
    """The channels that tell of movement."""

    def on(self, times: Floats) -> Floats:
        if times is self.times:
            return self.columns
        return np.array([np.interp(times, self.times, column) for column in self.columns])


def unnamed_grippers(tables: list[Table]) -> dict[Table, list[int]]:
    """A reading and its command are judged together, so that a fault in one makes no gripper."""
    points = {table: _points(table) for table in tables}
    found = {table: _best(table, points[table]) for table in tables}
    states = [table for table in tables if table.trace.role == "state"]
    actions = [table for table in tables if table.trace.role == "action"]
    followed, placed = dict[Table, list[int]](), dict[Table, list[int]]()
    for state, action in product(states, actions):
        alike = correlations(state.columns, action.on(state.times))
        width = min(alike.shape)
        read, asked = points[state][:width], points[action][:width]
        both = np.isfinite(read + asked)
        if both.any() and np.median(alike.diagonal()[both]) >= FOLLOWS:
            together = np.where(
                alike.diagonal() >= FOLLOWS, (read + asked) / 2, np.fmin(read, asked)
            )
            shared = _best(action, np.where(both, together, np.fmax(read, asked)))
            for table in (state, action):
                sure = (points[table] >= ENOUGH_ALONE) & (table is action)
                alone = [index for index in found[table] if index >= width or sure[index]]
                placed[table] = shared or placed.get(table) or alone
        elif found[action]:
            follows = np.abs(alike[:, found[action]]).max(axis=1) >= FOLLOWS
            likely = follows & (points[state] >= ENOUGH_IF_COMMANDED)
            followed.setdefault(state, []).extend(np.flatnonzero(likely).tolist())
    return found | followed | placed


def _points(table: Table) -> Floats:
    points = np.full(len(table.columns), np.nan)
    if table.kept:
        names = [table.trace.names[index] for index in table.kept]
        measured = table.trace.role == "state"
        points[table.kept] = likeness(
            table.columns[table.kept], names, table.period_s, measured=measured
        )
    return points


def _best(table: Table, points: Floats) -> list[int]:
    """One for each arm that the channels leave room for. A gripper's two jaws count as one."""
    room = 2 if len(table.kept) >= FEWEST_FOR_TWO_ARMS else 1
    chosen: list[int] = []
    for index in sorted(np.flatnonzero(points >= ENOUGH).tolist(), key=lambda i: -points[i]):
        beside = [other for other in chosen if abs(other - index) == 1]
        if (np.abs(correlations(table.columns[beside], table.columns[[index]])) >= MIRRORS).any():
            chosen.append(index)
        elif room:
            chosen.append(index)
            room -= 1
    return sorted(chosen)
