"""How a joint follows its action in the rows where that action is alive."""

from collections.abc import Mapping
from statistics import median
from typing import Literal, NamedTuple

import numpy as np

from checks.pairing import PLAIN, Link, Pair
from checks.series import Floats, Mask

Reading = Literal["position", "rate"]

FEWEST_ROWS = 10
FEWEST_JOINTS = 3
STEP_S = 0.15
LAGS_S = (0.0, 0.15, 0.4)
FOLLOWS: Mapping[Reading, float] = {"position": 0.85, "rate": 0.7}
SAME_GAIN = 0.35
MOST = 0.6


class Line(NamedTuple):
    """The joint's position, or its step, for a given action."""

    fit: float
    gain: float
    offset: float


class Following(NamedTuple):
    reading: Reading
    lines: dict[Pair, Line]


def following(link: Link, alive: Mapping[Reading, Mapping[Pair, Mask]]) -> Following | None:
    """How the arm reads its actions, if most joints that could show it agree."""
    found = []
    for reading, needed in FOLLOWS.items():
        live = alive[reading]
        arm = [p for p in link.pairs if not p.grips and _can_show(p, live[p])]
        lines = {p: each for p in arm if (each := line(p, live[p], reading)).fit >= needed}
        if lines and not link.by_name:
            # Unrelated channels often rise together, but not all at one gain.
            gain = median(abs(each.gain) for each in lines.values())
            lines = {p: e for p, e in lines.items() if abs(abs(e.gain) / gain - 1) <= SAME_GAIN}
        if len(lines) >= max(1 if link.by_name else FEWEST_JOINTS, MOST * len(arm)):
            found.append(Following(reading, lines))
    return max(found, key=lambda one: sum(e.fit for e in one.lines.values()), default=None)


def line(pair: Pair, live: Mask, reading: Reading) -> Line:
    joint, asked = pair.joint, pair.action.on(pair.joint.times)
    # At a high rate, a single step is mostly noise.
    span, read = joint.rows(STEP_S), joint.values
    effect = read if reading == "position" else read[span:] - read[:-span]
    lines = []
    for lag in {round(lag_s / joint.period_s) for lag_s in LAGS_S}:
        rows = np.flatnonzero(live[: max(len(effect) - lag, 0)])
        lines.append(regress(asked[rows], effect[rows + lag]))
    return max(lines)


def regress(cause: Floats, effect: Floats) -> Line:
    if len(cause) < FEWEST_ROWS or not np.ptp(cause) or not np.ptp(effect):
        return Line(0, 0, 0)
    x, y = cause - cause.mean(), effect - effect.mean()
    gain = float(x @ y / (x @ x))
    fit = abs(x @ y) / np.sqrt((x @ x) * (y @ y))
    return Line(float(fit), gain, float(effect.mean() - gain * cause.mean()))


def _can_show(pair: Pair, live: Mask) -> bool:
    joint = pair.joint
    if not joint.moves or live.sum() < FEWEST_ROWS:
        return False
    varies = np.ptp(pair.action.on(joint.times)[live]) > 0
    return bool(varies and np.ptp(joint.values[live]) >= PLAIN * joint.scale / 2)
