"""Measurements of made-up robots, with no files behind them."""

import numpy as np

from checks.findings import Finding
from checks.measurements import Footage, Logbook, Measurements, Trace

RATE = 20
ROWS = 400
TIMES = np.arange(ROWS) / RATE


def path(*, delay_s=0.0, seed=0):
    """Six joints that sweep smoothly, in radians."""
    phases = np.random.default_rng(seed).uniform(0, 6, 6)
    return np.sin((TIMES[:, None] - delay_s) * np.linspace(0.6, 1.1, 6) + phases)


def arm(seed=0):
    """What follows `path`: a little late, and a little noisy."""
    return path(delay_s=0.1, seed=seed) + np.random.default_rng(seed).normal(0, 1e-3, (ROWS, 6))


def ramp(*knots):
    """A column that runs straight between (seconds, value) points."""
    return np.interp(TIMES, *zip(*knots, strict=True))[:, None]


def trace(role, values, names=None, *, name=None, **fields):
    names = names or [f"j{index}" for index in range(values.shape[1])]
    fields.setdefault("grippers", [i for i, each in enumerate(names) if "grip" in each] or None)
    values = values.astype(np.float32)
    return Trace(name=name or role, role=role, values=values, names=names, **fields)


def log(*traces, rate=RATE, name="log", **fields):
    times = (np.arange(len(traces[0].values)) / rate).round(4).tolist()
    return Logbook(name=name, times_s=times, traces=list(traces), **{"fps": rate} | fields)


def camera(change=None):
    change = np.full(ROWS, 3.0) if change is None else change
    times = (np.arange(len(change)) / RATE).tolist()
    peaks = (change * 20).astype(int).tolist()
    return Footage(name="top", times_s=times, change=change.tolist(), peak_change=peaks)


def robot(state, action=None, *, change=None, names=None):
    traces = [trace("state", state, names)]
    if action is not None:
        traces.append(trace("action", action, names))
    return Measurements(logs=[log(*traces)], cameras=[camera(change)])


def gripping(reading, command, name="gripper"):
    names = [*"abcdef", name]
    return robot(np.hstack([arm(), reading]), np.hstack([path(), command]), names=names)


def found(outcomes):
    return [(f.level, f.start_s, f.end_s) for f in outcomes if isinstance(f, Finding)]
