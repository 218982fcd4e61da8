"""Does the action come after the movement that it should cause?"""

from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from checks.findings import Finding, NotAssessed, Outcome
from checks.latest import cache_latest
from checks.measurements import Measurements
from checks.pairing import Link, Pair, links, working
from checks.rules.actions.coverage import cannot_run
from checks.rules.joints.wording import listing
from checks.series import Floats

FEWEST_ROWS = 20
FEWEST_JOINTS = 2
LONGEST_S = 2.0
SPAN_S = 0.2
FOLLOWS = 0.85
# The share of the best misfit without a delay that the delay may leave.
BETTER = 0.7
EXACT = 1e-5
CLOSELY = 0.98
# Rows.
LEAST_DELAY, LEAST_OF_A_RATE, LEAST_OF_A_LOOSE_RATE = 0.35, 0.9, 1.8


class Timing(NamedTuple):
    pair: Pair
    delay_s: float | None
    """None if the action is in time."""


def action_trails_state(episode: Measurements) -> Iterator[Outcome]:
    reasons = cannot_run("action_trails_state", episode)
    yield from reasons
    if not reasons and not any(_timings(episode)):
        why = "No joint is seen to follow an action, as a position or as a velocity."
        yield NotAssessed(check="action_trails_state", why=why, applies=False)
    yield from delays(episode)


@cache_latest
def delays(episode: Measurements) -> list[Finding]:
    found: dict[int, Finding] = {}
    for timings in _timings(episode):
        late = [each for each in timings if each.delay_s]
        # One arm of two may be late alone.
        if late and len(late) >= max(min(FEWEST_JOINTS, len(timings)), len(timings) / 3):
            found.setdefault(id(late[0].pair.action.trace), _finding(late))
    return list(found.values())


@cache_latest
def _timings(episode: Measurements) -> list[list[Timing]]:
    return [_of_link(link, episode) for link in links(episode)]


def _of_link(link: Link, episode: Measurements) -> list[Timing]:
    arm = [pair for pair in link.pairs if not pair.grips and pair.joint in working(episode)]
    pairs = [pair for pair in arm if pair.action.range]
    if not pairs:
        return []
    slower = max(pairs[0], key=lambda each: each.period_s)
    if len(slower.times) < FEWEST_ROWS:
        return []
    read, asked = (np.array([c.on(slower.times) for c in kin]) for kin in zip(*pairs, strict=True))
    span = min(slower.rows(SPAN_S), len(slower.times) // 4)
    reach = min(slower.rows(LONGEST_S) + 1, len(slower.times) // 4)
    moved = read[:, span:] - read[:, :-span]
    travelled = np.cumsum(asked, axis=1) - asked
    as_position, as_rate = (
        _fits(moved, each[:, span:] - each[:, :-span], reach) for each in (asked, travelled)
    )
    is_rate = bool(as_rate.max(axis=1).sum() > as_position.max(axis=1).sum())
    fits = as_rate if is_rate else as_position
    # A swing to and fro fits at several delays, and as a position or as a rate.
    in_time = np.maximum(as_position, as_rate)[:, reach:].max(axis=1)
    timings = []
    for pair, fit, rival in zip(pairs, fits, in_time.tolist(), strict=True):
        peak, place = _peak(fit)
        if peak >= FOLLOWS:
            rows = reach - place
            better = max(1 - peak, EXACT) <= BETTER * (1 - rival)
            is_late = better and rows >= _least_rows(peak, is_rate=is_rate)
            timings.append(Timing(pair, rows * slower.period_s if is_late else None))
    # Channels of different spaces agree now and then by chance, but most of them do not.
    return timings if len(timings) > len(pairs) / 2 else []


def _least_rows(fit: float, *, is_rate: bool) -> float:
    """A velocity measured with its row is half a row late, and a loose fit blurs that further."""
    if not is_rate:
        return LEAST_DELAY
    return LEAST_OF_A_RATE if fit >= CLOSELY else LEAST_OF_A_LOOSE_RATE


def _fits(moved: Floats, asked: Floats, reach: int) -> Floats:
    """Each channel's correlation, from the action `reach` rows late to as many rows early."""
    count, rows = moved.shape
    padded = np.zeros((count, rows + 2 * reach))
    padded[:, reach:-reach] = moved
    products = np.array([np.correlate(*each) for each in zip(padded, asked, strict=True)])
    shifts = np.arange(-reach, reach + 1)
    energy = _energy(moved, shifts) * _energy(asked, -shifts)
    fits: Floats = products / np.sqrt(
        np.maximum(energy, 1e-12 * energy.max(axis=1)[:, None]) + 1e-60
    )
    return fits


def _energy(series: Floats, shifts: NDArray[np.int_]) -> Floats:
    """The sum of squares over the rows that still overlap at each shift."""
    sums = np.zeros((len(series), series.shape[1] + 1))
    np.cumsum(series * series, axis=1, out=sums[:, 1:])
    return sums[:, series.shape[1] + np.minimum(shifts, 0)] - sums[:, np.maximum(shifts, 0)]


def _peak(fit: Floats) -> tuple[float, float]:
    """Its height and fractional place. At either end it may lie further out, and counts as none."""
    best = int(fit.argmax())
    if best in (0, len(fit) - 1):
        return 0.0, best
    before, top, after = fit[best - 1 : best + 2].tolist()
    between = (after - before) / (2 * (2 * top - before - after) + 1e-30)
    return top + (after - before) * between / 4, best + between


def _finding(late: list[Timing]) -> Finding:
    action, names = late[0].pair.action, [each.pair.action.name for each in late]
    delay_s = median(each.delay_s or 0 for each in late)
    return Finding.at(
        action.log,
        None,
        check="action_trails_state",
        level="flag",
        stream=action.trace.name,
        message=f"The action comes {delay_s:.2f} s after the movement in {listing(names)}.",
        expected="An action that comes before the movement that it causes.",
        remedy="Check whether action and state are exchanged. If not, shift the action earlier.",
        value=round(delay_s, 3),
        channels=tuple(names),
    )
