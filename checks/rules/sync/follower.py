"""How the state follows its command: late by some time, or at some multiple of a velocity."""

from collections.abc import Iterator

import numpy as np

from checks.measurements import Logbook, Measurements, Trace
from checks.rules import actions
from checks.series import Floats

LAG, GAIN = "sped_up.lag_s", "sped_up.gain"
FEWEST_ROWS = 20
LONGEST_LAG_S = 0.8
SPAN_S = 0.25
FOLLOWS = 0.8
# Channels that travel less than this share of the furthest lag by friction, and not by time.
TRAVEL = 0.25


def follower_numbers(episode: Measurements) -> dict[str, float]:
    """The lag behind commanded positions, and the gain on commanded velocities, where they show."""
    if actions.are_faulty(episode):
        return {}
    lags: list[float] = []
    gains: list[float] = []
    for state, action, period_s in _pairs(episode):
        span = max(round(SPAN_S / period_s), 1)
        reach = min(round(LONGEST_LAG_S / period_s) + 1, len(state) // 4)
        moved = state[span:] - state[:-span]
        travelled = np.cumsum(action, axis=0) * period_s
        if len(moved) < reach + FEWEST_ROWS // 2:
            continue
        fit, shift, _ = _delays(moved, action[span:] - action[:-span], reach)
        velocity_fit, _, gain = _delays(moved, travelled[span:] - travelled[:-span], reach)
        travel = np.ptp(state, axis=0)
        counted = (travel >= TRAVEL * travel.max()) & (np.maximum(fit, velocity_fit) >= FOLLOWS)
        if fit[counted].sum() >= velocity_fit[counted].sum():
            lags += (shift[counted & (fit >= FOLLOWS)] * period_s).tolist()
        else:
            gains += gain[counted & (velocity_fit >= FOLLOWS)].tolist()
    # Friction, contact and slow fingers only ever add to a lag, so the quicker joints tell it best.
    found = {LAG: (lags, 25), GAIN: (gains, 50)}
    return {key: float(np.percentile(*each)) for key, each in found.items() if each[0]}


def _pairs(episode: Measurements) -> Iterator[tuple[Floats, Floats, float]]:
    """Each state with each action that may command it, on the state's clock."""
    traces = [
        (log, trace)
        for log in episode.logs
        for trace in log.traces
        if trace.values.size and log.count >= FEWEST_ROWS and log.period_s
    ]
    for log, state in traces:
        for other, action in traces:
            if (state.role, action.role) == ("state", "action"):
                ours, theirs = _channels(state, action)
                if ours:
                    clock = np.linspace(min(log.times_s), max(log.times_s), log.count)
                    followed = _on(clock, log, state, ours)
                    yield followed, _on(clock, other, action, theirs), float(clock[1] - clock[0])


def _channels(state: Trace, action: Trace) -> tuple[list[int], list[int]]:
    """The arm's channels, paired by name where names agree, and otherwise by place."""
    ours, theirs = (
        [place for place in range(trace.values.shape[1]) if place not in (trace.grippers or [])]
        for trace in (state, action)
    )
    commanded = {action.names[place]: place for place in theirs} if action.names else {}
    named = [place for place in ours if state.names and state.names[place] in commanded]
    if named:
        return named, [commanded[state.names[place]] for place in named]
    count = min(len(ours), len(theirs))
    return ours[:count], theirs[:count]


def _on(clock: Floats, log: Logbook, trace: Trace, places: list[int]) -> Floats:
    times = np.maximum.accumulate(log.times_s)
    columns = np.zeros((len(clock), len(places)))
    for column, values in zip(columns.T, trace.values[:, places].T, strict=True):
        if (known := np.isfinite(values)).any():
            column[:] = np.interp(clock, times[known], values[known])
    return columns


def _delays(moved: Floats, asked: Floats, reach: int) -> tuple[Floats, Floats, Floats]:
    """For each channel: the best correlation, its delay in fractional rows, and the gain there."""
    rows = len(moved)
    later = moved[reach + 1 : rows - 2]
    earlier = [asked[reach + 1 - shift : rows - 2 - shift] for shift in range(-2, reach + 1)]
    products = np.array([np.einsum("tc,tc->c", later, each) for each in earlier])
    squares = np.array([np.einsum("tc,tc->c", each, each) for each in earlier]) + 1e-30
    fits = products / np.sqrt(squares * ((later**2).sum(axis=0) + 1e-30))
    best, channels = np.clip(fits.argmax(axis=0), 1, len(fits) - 2), np.arange(moved.shape[1])
    before, peak, after = (fits[best + step, channels] for step in (-1, 0, 1))
    between = np.clip((after - before) / (2 * np.abs(2 * peak - before - after) + 1e-12), -1, 1)
    return peak, best - 2 + between, (products / squares)[best, channels]
