"""Is the action only the same row's state, written again?"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from checks.channels import Channel, by_trace
from checks.findings import Finding, Outcome
from checks.latest import cache_latest
from checks.measurements import Measurements
from checks.pairing import Pair, actions, working
from checks.rules.actions.coverage import cannot_run
from checks.rules.joints.wording import listing
from checks.series import Floats

FEWEST_ROWS = 12
FEWEST_JOINTS = 2
# Rounding to fewer levels than this is too coarse to tell a copy from a command.
FEWEST_LEVELS = 15
ALIKE = 0.995
# Rounding leaves a root mean square of 0.29 of its step.
ROUNDING = 0.35
OFF_THE_GRID = 0.05
SINGLE_PRECISION = 4 * float(np.finfo(np.float32).eps)
BETTER = 0.75


def action_copies_state(episode: Measurements) -> Iterator[Outcome]:
    yield from cannot_run("action_copies_state", episode)
    yield from copies(episode)


@cache_latest
def copies(episode: Measurements) -> list[Finding]:
    moving = sorted(working(episode), key=lambda each: (each.trace.name, each.index))
    found = []
    for asked in by_trace([each for each in actions(episode) if each.moves]):
        by_action = {p.action: p for kin in by_trace(moving) for p in _copied(kin, asked)}
        if pairs := list(by_action.values()):
            arm = [each for each in moving if not each.is_gripper]
            joints = sum(not pair.grips for pair in pairs)
            found.append(_finding(pairs, sure=joints >= (min(FEWEST_JOINTS, len(arm)) or 1)))
    return found


def _copied(joints: list[Channel], asked: list[Channel]) -> Iterator[Pair]:
    """Each action is tried against its likest joint, since a copy may be in another order."""
    rows = _same_rows(joints[0], asked[0])
    if len(np.unique(rows)) < FEWEST_ROWS:
        return
    read = _standard(np.array([each.values[rows] for each in joints]))
    likeness = np.abs(_standard(np.array([each.values for each in asked])) @ read.T)
    for action, row in zip(asked, likeness, strict=True):
        if row.max() >= ALIKE and _is_copy(pair := Pair(joints[row.argmax()], action), rows):
            yield pair


def _same_rows(joint: Channel, action: Channel) -> NDArray[np.intp]:
    """For each action, the reading that a policy would be given with it."""
    ours, theirs = joint.times, action.times
    if ours is theirs or (
        len(ours) == len(theirs) and np.abs(ours - theirs).max() < joint.period_s / 2
    ):
        return np.arange(len(ours))
    return np.maximum(np.searchsorted(ours, theirs, side="right") - 1, 0)


def _standard(series: Floats) -> Floats:
    centred = series - series.mean(axis=1, keepdims=True)
    standard: Floats = centred / (np.sqrt(np.einsum("ct,ct->c", centred, centred))[:, None] + 1e-30)
    return standard


def _is_copy(pair: Pair, rows: NDArray[np.intp]) -> bool:
    joint, action = pair
    known = np.isfinite(action.trace.values[:, action.index])
    known &= np.isfinite(joint.trace.values[rows, joint.index])
    read, asked = joint.values[rows][known], action.values[known]
    if len(asked) < FEWEST_ROWS:
        return False
    if np.array_equal(read, asked):
        return True
    misfit = _misfit(read, asked)
    if misfit > ROUNDING * action.range / FEWEST_LEVELS:
        return False
    gain = action.range / joint.range
    precision = SINGLE_PRECISION * max(np.abs(asked).max(), gain * np.abs(read).max())
    # On a steady ramp, or under coarse rounding, the rows on either side fit as well as this one.
    beside = min(_misfit(read[1:], asked[:-1]), _misfit(read[:-1], asked[1:]))
    if max(misfit, precision) >= BETTER * beside:
        return False
    return bool(misfit <= precision or misfit <= ROUNDING * _rounding_step(asked, precision))


def _misfit(read: Floats, asked: Floats) -> float:
    """What is left of the action, as a root mean square, after any change of units and zero."""
    read, asked = read - read.mean(), asked - asked.mean()
    left = asked - read * (read @ asked / (read @ read + 1e-30))
    return float(np.sqrt(left @ left / len(left)))


def _rounding_step(values: Floats, precision: float) -> float:
    """The spacing of the grid on which the values lie, or 0 if there is none."""
    gaps = np.diff(np.unique(values))
    if not len(gaps):
        return 0.0
    least = float(gaps.min())
    decimal = 10 ** float(np.floor(np.log10(1.1 * least)))
    for step in (least, decimal, decimal / 10):
        # Only near neighbours are tried, as the step's own error grows with each multiple.
        multiples = np.sort(gaps / step)[: max(len(gaps) // 2, FEWEST_ROWS)]
        if step > precision and np.abs(multiples - multiples.round()).mean() <= OFF_THE_GRID:
            is_half = np.abs(values).max() < 6e4 and (values.astype(np.float16) == values).all()
            return max(step, float(np.spacing(np.float16(np.abs(values).max()))) if is_half else 0)
    return 0.0


def _finding(pairs: list[Pair], *, sure: bool) -> Finding:
    action, names = pairs[0].action, [pair.action.name for pair in pairs]
    return Finding.at(
        action.log,
        None,
        check="action_copies_state",
        level="flag" if sure else "note",
        stream=action.trace.name,
        message=f"The action is a copy of the same row's state in {listing(names)}.",
        expected="An action that says where to go next. A policy that learns a copy stands still.",
        remedy="Record the commands that were sent, or use the next row's state as the action.",
        channels=tuple(names),
    )
