"""How much the robot and each picture move, on one grid of time, ready to be correlated."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from checks.measurements import Footage, Logbook, Measurements, Trace
from checks.series import Floats, Mask, runs
from episodes.formats.episode import Side
from episodes.formats.roles.names import side_of

STEP_S = 0.05
# Starts and stops carry the timing. Faster changes are noise, and slower ones are the scenery.
SMOOTH_S, TREND_S = 0.06, 0.45
# A picture's change grows far more slowly than the speed that causes it.
POWER = 0.25
# Fingers cross their whole range in a moment, and fill little of a picture.
MINOR_WEIGHT = 0.15
# Steps vary 1.4 times as much as the values in pure noise, and far less in a real movement.
NOISE_RATIO = 0.7
LEAP = 3
FLAT_LEVELS = 12
STILL_LEVELS = 4
SHORTEST_HOLD_S = 0.4
USUAL_KURTOSIS = 5
FEWEST_SAMPLES = 10
LONGEST_S = 6 * 3600


@dataclass(frozen=True)
class Activity:
    wave: Floats
    """The rise and fall of motion at each step of the grid; 0 where it is not known."""
    known: Mask
    mean: float

    @property
    def eventful_share(self) -> float:
        """Below 1 when a few moments hold all the change, and the rest adds no evidence."""
        power = self.wave[self.known] ** 2
        return min(float(USUAL_KURTOSIS * power.mean() ** 2 / ((power**2).mean() + 1e-30)), 1)


def grid_of(episode: Measurements) -> Floats:
    return np.arange(0, min(episode.duration_s or 0, LONGEST_S) + STEP_S, STEP_S)


def picture_activity(camera: Footage, grid: Floats) -> Activity | None:
    if camera.count < FEWEST_SAMPLES or not camera.period_s:
        return None
    change = np.array(camera.change)
    blank = np.ptp(camera.levels, axis=1) <= FLAT_LEVELS
    still = np.array(camera.peak_change) <= STILL_LEVELS
    doubted = blank | np.roll(blank, 1) | _held(still & ~blank, change, camera.period_s)
    rate, known = _resampled(camera.times_s, _without_leaps(change[:, None])[:, 0], doubted, grid)
    return _activity(rate, known)


def robot_activity(episode: Measurements, grid: Floats) -> dict[Side | None, Activity]:
    """Of the whole robot, under None, and of each side that moves."""
    role = "state" if _traces(episode, "state") else "action"
    parts: dict[Side | None, list[tuple[Floats, Mask]]] = {}
    for log, trace in _traces(episode, role):
        if role == "action" and any("vel" in name.lower() for name in [trace.name, *trace.names]):
            continue
        steps, sides = _steps(trace), np.array(sides_of(trace))
        for side in (None, "left", "right"):
            chosen = steps if side is None else steps[:, sides == side]
            if chosen.any():
                parts.setdefault(side, []).append(_speed(log, trace, chosen, grid))
    activities = {side: _combined(speeds) for side, speeds in parts.items()}
    return {side: activity for side, activity in activities.items() if activity}


def sides_of(trace: Trace) -> list[Side | None]:
    whole = trace.side or side_of(trace.name)
    names = trace.names or [""] * trace.values.shape[1]
    return [side_of(name) or whole for name in names]


def _traces(episode: Measurements, role: str) -> list[tuple[Logbook, Trace]]:
    return [
        (log, trace)
        for log in episode.logs
        for trace in log.traces
        if trace.role == role and trace.values.size and log.count >= FEWEST_SAMPLES and log.period_s
    ]


def _steps(trace: Trace) -> Floats:
    """Rows by channels: each step as a share of a range, so that units do not matter."""
    values = np.where(np.isfinite(trace.values), trace.values, np.nan).astype(np.float64)
    signed = np.nan_to_num(np.diff(values, axis=0, prepend=values[:1]))
    signed = np.sign(signed) * _without_leaps(np.abs(signed))
    spread = np.array([_spread(channel[~np.isnan(channel)]) for channel in values.T])
    ranges = np.ptp(signed.cumsum(axis=0), axis=0) * (signed.std(axis=0) < NOISE_RATIO * spread)
    if not ranges.any():
        return np.zeros_like(values)
    is_gripper = np.isin(np.arange(len(ranges)), trace.grippers or [])
    arm = ranges[(ranges > 0) & ~is_gripper]
    # A joint that barely moves is measured against one that does.
    scales = np.maximum(ranges, np.percentile(arm, 75) if len(arm) else ranges.max())
    # A channel that is read less often than the others moves in stairs, and tells the time badly.
    fluency = (signed[1:] * signed[:-1]).sum(axis=0) / ((signed**2).sum(axis=0) + 1e-300)
    weights = np.clip(fluency / max(fluency.max(), MINOR_WEIGHT), MINOR_WEIGHT, 1)
    weights[is_gripper] = MINOR_WEIGHT
    steps: Floats = np.abs(signed) * weights * (ranges > 0) / scales
    return steps


def _spread(channel: Floats) -> float:
    """A standard deviation that one stale reading does not inflate."""
    trimmed = np.sort(channel)[2:-2]
    return float(trimmed.std()) if len(trimmed) else 0


def _speed(log: Logbook, trace: Trace, steps: Floats, grid: Floats) -> tuple[Floats, Mask]:
    distance = np.linalg.norm(steps, axis=1)
    holes = ~np.isfinite(trace.values).any(axis=1)
    doubted = holes | np.roll(holes, 1)
    if len(trace.grippers or []) < trace.values.shape[1]:
        arm = np.delete(trace.values, trace.grippers or [], axis=1).astype(np.float64)
        arm[~np.isfinite(arm)] = 0
        raw = np.abs(np.diff(arm, axis=0, prepend=arm[:1])).sum(axis=1)
        doubted |= _held(raw == 0, raw, log.period_s)
    return _resampled(log.times_s, distance, doubted, grid)


def _combined(speeds: list[tuple[Floats, Mask]]) -> Activity | None:
    rates, known = zip(*speeds, strict=True)
    return _activity(np.linalg.norm(rates, axis=0), np.all(known, axis=0))


def _without_leaps(steps: Floats) -> Floats:
    """Caps what a torn frame, a thaw or an angle that wraps adds in a row or two."""
    padded = np.pad(steps, ((3, 3), (0, 0)))
    shifts = [padded[shift : shift + len(steps)] for shift in (0, 1, 5, 6)]
    capped: Floats = np.minimum(steps, LEAP / 2 * reduce(np.maximum, shifts))
    return capped


def _held(still: Mask, steps: Floats, period_s: float) -> Mask:
    """Stillness that ends in a leap, or cuts a motion off for good: a freeze, not a rest."""
    held = np.zeros(len(still), np.bool_)
    usual = np.median(steps[~still]) if not still.all() else np.inf
    # A codec makes a frozen picture flicker at each keyframe.
    steady = sliding_window_view(np.pad(still, 2, mode="edge"), 5).sum(axis=1) >= 4
    for start, stop in runs(still | steady):
        if (stop - start) * period_s < SHORTEST_HOLD_S:
            continue
        if start <= 1 or stop == len(still):
            edge = steps[stop : stop + 2] if start <= 1 else steps[start - 2 : start]
            held[start : stop + 1] = edge.max(initial=0) >= usual
        else:
            thaw = stop + int(steps[stop : stop + 3].argmax())
            after = steps[thaw + 1 : thaw + 4].max(initial=0)
            held[start : thaw + 1] = steps[thaw] >= max(usual, LEAP / 2 * after)
    return held


def _resampled(
    times_s: list[float], steps: Floats, doubted: Mask, grid: Floats
) -> tuple[Floats, Mask]:
    """The rate in each step of the grid. Sums keep every sample's share, whatever its own rate."""
    times = np.maximum.accumulate(times_s)
    rate, doubt = (np.diff(np.interp(grid, times, np.cumsum(each))) for each in (steps, doubted))
    known = (doubt == 0) & (grid[:-1] >= times[0]) & (grid[1:] <= times[-1])
    return np.maximum(rate, 0) / STEP_S, known


def _activity(rate: Floats, known: Mask) -> Activity | None:
    if not rate[known].any():
        return None
    level = _smoothed(rate, known, SMOOTH_S) ** POWER
    wave = (level - _smoothed(level, known, TREND_S)) * known
    return Activity(wave, known, float(rate[known].mean()))


def _smoothed(series: Floats, known: Mask, width_s: float) -> Floats:
    reach = int(3 * width_s / STEP_S)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) * STEP_S / width_s) ** 2)
    total, weight = (
        np.convolve(each, kernel)[reach:-reach] for each in (series * known, known.astype(float))
    )
    smooth: Floats = total / np.maximum(weight, 1e-9)
    return smooth
