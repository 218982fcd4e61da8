"""Which movements of a hand are grasps and releases. Closure runs from 0, open, to 1."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from checks.series import Floats, Span, runs

# Shares of the stroke.
SWING = 0.35
SMALLEST_SWING = 0.1
FIRM = 0.75
STEADY = 0.02
SAME_LEVEL = 0.05
# Of the closing that it undoes.
LETS_GO = 0.6
PAUSE_S = 0.5
HELD_S = 1.0

Change = tuple[int, bool]
"""A row, and whether the hand closes there."""


def of_fingers(closure: Floats, pressure: Floats) -> Iterator[Change]:
    """Leaves out a hand that opens only to get ready, and fingers that only relax half way."""
    found = list(swings(closure, SWING))
    rows = [*(row for row, _ in found), len(closure)]
    holding = bool(pressure[: rows[0]].any())
    for (row, closes), until in zip(found, rows[1:], strict=True):
        grips = closure[row:until].max() >= FIRM or pressure[row:until].any()
        if grips if closes else holding:
            yield row, closes
        holding = bool(closes and grips)


def of_jaws(closure: Floats, pressure: Floats, period_s: float) -> Iterator[Change]:
    """Leaves out getting ready and being put away, and keeps a small closing if it is held."""
    rests = pauses(closure, period_s)
    turns = _deliberate(closure, rests, max(round(HELD_S / period_s), 2))
    shut_at_rest = min(closure[0], closure[-1]) >= 1 - SAME_LEVEL
    holding, has_let_go = bool(pressure[: turns[0] + 1].any()) and not shut_at_rest, False
    for start, stop in pairwise(turns):
        stages = _stages(closure, rests, start, stop)
        if closure[stop] < closure[start]:
            if holding:
                yield _middle(closure, *stages[0]), False
            holding, has_let_go = False, has_let_go or holding
            continue
        # It may half close on its way to the object, and close further once that has gone.
        pressed = (stage for stage in stages if pressure[stage[1]] > 0)
        stage = next(pressed, stages[-1])
        put_away = shut_at_rest and stop == turns[-1] and closure[stage[1]] >= 1 - SAME_LEVEL
        holding = not (put_away and has_let_go)
        if holding:
            yield _middle(closure, *stage), True


def pauses(closure: Floats, period_s: float) -> list[Span]:
    rows = max(round(PAUSE_S / period_s), 2)
    if len(closure) < rows:
        return []
    steady = np.ptp(sliding_window_view(closure, len(closure) - rows + 1), axis=0) <= STEADY
    return [(start, stop + rows - 1) for start, stop in runs(steady)]


def _deliberate(closure: Floats, rests: list[Span], held_rows: int) -> list[int]:
    """The turning points that are left once a hand's wavering is taken out, smallest first."""
    held = [(start, stop) for start, stop in rests if stop - start >= held_rows]

    def is_held(row: int) -> bool:
        return any(
            start - held_rows <= row < stop + held_rows
            and abs(np.median(closure[start:stop]) - closure[row]) <= 2 * STEADY
            for start, stop in held
        )

    def wavers(index: int) -> bool:
        start, stop = turns[index : index + 2]
        rise = closure[stop] - closure[start]
        if rise > 0:
            # A hand that relaxes on its trigger stays nearly open, and drifts there.
            brisk = (
                _crossing_rows(closure, *_stages(closure, rests, start, stop)[-1]) <= held_rows / 2
            )
            return not (is_held(stop) and brisk)
        if not index or not is_held(start):
            return True
        first, last = _stages(closure, rests, turns[index - 1], start)[-1]
        return bool(-rise < LETS_GO * (closure[last] - closure[first]))

    turns = turning_points(closure.tolist(), SMALLEST_SWING)
    sizes = np.abs(np.diff(closure[turns])).tolist()
    while (smallest := min(sizes, default=SWING)) < SWING:
        index = sizes.index(smallest)
        if not wavers(index):
            sizes[index] = SWING
        elif index == 0 or index == len(sizes) - 1:
            del turns[index + bool(index)], sizes[index]
        else:
            del turns[index : index + 2]
            sizes[index - 1 : index + 2] = [abs(closure[turns[index]] - closure[turns[index - 1]])]
    return turns


def _stages(closure: Floats, rests: list[Span], start: int, stop: int) -> list[Span]:
    """A swing, divided at the pauses on its way."""
    gone = np.sign(closure[stop] - closure[start]) * closure
    rows = [start]
    for row in ((first + last) // 2 for first, last in rests if start < (first + last) // 2 < stop):
        apart = min(gone[row] - gone[rows[-1]], gone[stop] - gone[row]) >= SMALLEST_SWING
        # A grip that slackens for a while is not on its way anywhere.
        if apart and gone[start:row].max() - gone[row:stop].min() <= SAME_LEVEL:
            rows.append(row)
    return list(pairwise([*rows, stop]))


def _crossing_rows(closure: Floats, start: int, stop: int) -> int:
    """How long the middle half of a movement takes."""
    share = (closure[start : stop + 1] - closure[start]) / (closure[stop] - closure[start])
    return int((np.abs(share - 0.5) < 0.25).sum())


def swings(closure: Floats, least: float) -> Iterator[Change]:
    """The row half way through each rise or fall of at least `least`, and whether it rises."""
    for start, stop in pairwise(turning_points(closure.tolist(), least)):
        yield _middle(closure, start, stop), bool(closure[stop] > closure[start])


def _middle(closure: Floats, start: int, stop: int) -> int:
    rises = closure[stop] > closure[start]
    past = (closure[start : stop + 1] > (closure[start] + closure[stop]) / 2) == rises
    return start + int(past.argmax())


def turning_points(values: list[float], least: float) -> list[int]:
    turns: list[int] = []
    low = high = direction = 0
    for row, value in enumerate(values):
        low = row if value < values[low] else low
        high = row if value > values[high] else high
        if direction <= 0 and value - values[low] >= least:
            turns.append(low)
            high, direction = row, 1
        elif direction >= 0 and values[high] - value >= least:
            turns.append(high)
            low, direction = row, -1
    return [*turns, high if direction > 0 else low]
