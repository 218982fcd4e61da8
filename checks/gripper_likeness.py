"""How much each channel of a signal behaves as a gripper does.

A gripper keeps still while the arm travels, moves briskly and by itself, and then keeps still at
another level. An arm's joint may show any one of these signs, so each only earns up to a point.
"""

import re
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from checks.series import Floats, Mask
from episodes.formats.roles.names import is_placement

FULL_SCALES = {-1, 0, 1, 100, 255}
FEWEST_TICKS = 12
SHARE_OF_READING = 0.05
# Of its own reading, or of the widest range beside it.
SLIGHT = 0.1
# Low enough for an opening in metres beside joints in degrees.
SHARE_OF_OTHERS = 0.0002
ARM = re.compile(r"shoulder|elbow|wrist|waist|forearm|torso|neck|head|base|hip|knee|ankle|wheel")
STEP_S = 0.1
REST_S = 0.3
# Shares of the channel's range.
AT_REST = 0.04
APART = 0.5
GOES_BACK = 0.1
DRIFT = 0.2
AT_ONCE = 0.9
# What earns no point, and what earns a whole one.
CARRIED = 0.5, 0.8
CREPT = 0.2, 0.05
PACE = 0.35, 1.1
IN_STEP = 0.6, 0.15
LAST_PLACE = 0.5
# Points that a joint's other signs must reach before it is looked at closely.
PEER = 2.3
# Ranges a second.
BRISK = 0.8
MOST_PEERS = 4
MOSTLY_STILL = 0.4
IDLE_ARM = 0.25


def likeness(columns: Floats, names: Sequence[str], period_s: float, *, measured: bool) -> Floats:
    """Points for each channel, up to 4.5. NaN where it shows nothing either way."""
    ranges = np.ptp(columns, axis=1)
    points = np.full(len(columns), np.nan)
    last = np.isin(np.arange(len(columns)), _last_places(len(columns)))
    switches = np.array([is_full_scale(column) for column in columns])
    wide, large = ranges >= SLIGHT * np.abs(columns).max(axis=1), ranges >= SLIGHT * ranges.max()
    moved = (wide | large) & _is_used(columns, ranges, last, measured=measured)
    used = np.flatnonzero((ranges > 0) & (switches | moved))
    # A resting arm that is bumped also shifts once, but not far.
    may_stay = switches | (wide & (large | last))
    stride = max(round(STEP_S / period_s), 1)
    count = columns.shape[1] // stride
    if not len(used) or count < 3:
        return points
    coarse = columns[used, : count * stride].reshape(len(used), count, stride).mean(axis=2)
    shares = (coarse - columns[used].min(axis=1, keepdims=True)) / ranges[used, None]
    zeros = -columns[used].min(axis=1) / ranges[used]
    points[used] = _points(shares, zeros, may_stay[used], stride * period_s, measured=measured)
    points[[bool(ARM.search(name.lower())) or is_placement(name) for name in names]] = 0
    points[last & (points > 0)] += LAST_PLACE
    return points


def is_full_scale(values: Floats) -> bool:
    """Whether it only ever says open or shut, in the usual numbers."""
    return values.max() in FULL_SCALES and set(np.unique(values).tolist()) <= FULL_SCALES


def _last_places(width: int) -> list[int]:
    return [width - 1, width // 2 - 1] if width >= 12 and width % 2 == 0 else [width - 1]


def _is_used(columns: Floats, ranges: Floats, last: Mask, *, measured: bool) -> Mask:
    """Leaves out what only flickers or drifts, and a reading that only leaps, which is a fault."""
    sizes = np.abs(np.diff(columns))
    tick = sizes.min(initial=np.inf, where=sizes > 0)
    least = np.maximum(SHARE_OF_READING * np.abs(columns).max(axis=1), FEWEST_TICKS * tick)
    large = (ranges >= least) & (last | (ranges >= SHARE_OF_OTHERS * np.median(ranges)))
    leaps = measured & ~last & (sizes.max(axis=1) >= AT_ONCE * ranges)
    used: Mask = large & ~leaps
    return used


def _points(
    shares: Floats, zeros: Floats, may_stay: Mask, step_s: float, *, measured: bool
) -> Floats:
    """`shares` runs from 0 to 1 in each channel, and `zeros` is where its zero lies on that."""
    reach = max(round(REST_S / step_s), 1)
    padded = np.pad(shares, ((0, 0), (reach, reach)), mode="edge")
    windows = sliding_window_view(padded, shares.shape[1], axis=1)
    rests = (np.ptp(windows, axis=1) < AT_REST)[:, 1:]
    steps = np.abs(np.diff(shares))
    others = steps.sum(axis=0) - steps
    pace = _mean(steps, steps) / step_s
    points = _earned(_mean(rests, others), CARRIED) + _earned(_mean(rests, steps), CREPT)
    points += _earned(pace, PACE)
    # Two hands may close together, and a gripper's two jaws always do.
    peers = (points >= PEER) & ((points >= PEER).sum() <= MOST_PEERS)
    in_step = correlations(steps, steps)
    np.fill_diagonal(in_step, 0)
    points += _earned(in_step[:, ~peers].max(axis=1, initial=0), IN_STEP)
    for index in np.flatnonzero(points > PEER):
        levels, rest = shares[index, 1:] - zeros[index], rests[index]
        brisk = pace[index] >= BRISK
        # A reading may snap shut on nothing and open at once. In a command, that is a velocity.
        snaps = measured and brisk and steps[index].sum() > 1 + APART
        strokes = snaps or _holds_levels(levels[rest], once=brisk and may_stay[index])
        # A joint that turns slowly seems to rest, and its encoder's wrap would pass for a stroke.
        drifts = abs(np.diff(shares[index])[rest].sum()) >= DRIFT
        still = rest.mean() >= MOSTLY_STILL and not drifts
        if not (strokes and still) or _is_velocity(levels, rest, others[index]):
            points[index] = PEER
    return points


def _holds_levels(held: Floats, *, once: bool) -> bool:
    """Whether it goes from one level to another and, unless `once` will do, some way back."""
    if not len(held) or np.ptp(held) < APART:
        return False
    risen, fallen = held - np.minimum.accumulate(held), np.maximum.accumulate(held) - held
    return bool(min(risen.max(), fallen.max()) >= GOES_BACK or once)


def _is_velocity(levels: Floats, rests: Mask, others: Floats) -> bool:
    """It is mostly zero, and otherwise goes both ways, or drives a base while the arms wait."""
    driven = np.abs(levels) > AT_REST
    if driven.mean() > APART or not (driven & rests).any():
        return False
    both_ways = min(levels.max(), -levels.min()) > 2 * AT_REST
    return bool(both_ways or others[driven & rests].mean() < IDLE_ARM * others.mean())


def correlations(these: Floats, those: Floats) -> Floats:
    """Of each row of one with each row of the other; 0 for a row that is constant."""
    return _standard(these) @ _standard(those).T


def _standard(rows: Floats) -> Floats:
    centred = rows - rows.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    standard: Floats = centred / np.where(lengths > 0, lengths, 1)
    return standard


def _mean(values: Floats | Mask, weights: Floats) -> Floats:
    totals = weights.sum(axis=1)
    means: Floats = (values * weights).sum(axis=1) / np.where(totals > 0, totals, 1)
    return means


def _earned(values: Floats, between: tuple[float, float]) -> Floats:
    none, whole = between
    return np.clip((values - none) / (whole - none), 0, 1)
