"""Measurements of a simulated robot that moves in bursts, and of cameras that watch it."""

import numpy as np

from checks.findings import Finding
from checks.measurements import Footage, Logbook, Measurements, Trace

FPS = 30
TIMES = np.arange(20 * FPS) / FPS


def arm(seed, times=TIMES):
    """Six joints that go smoothly from pose to pose, at uneven times and with pauses."""
    rng = np.random.default_rng(seed)
    knots = np.cumsum(rng.uniform(0.3, 1.3, 100)) - 5
    poses = rng.normal(size=(50, 6)).repeat(2, axis=0)
    fine = np.arange(-5, 50, 0.01)
    ease = np.hanning(31) / np.hanning(31).sum()
    joints = [np.convolve(np.interp(fine, knots, pose), ease, "same") for pose in poses.T]
    return np.column_stack([np.interp(times, fine, joint) for joint in joints])


def camera(seen, name="top", *, times=TIMES, **fields):
    """A view that changes with the speed of the joints it sees, a row a frame."""
    speed = np.linalg.norm(np.diff(seen, axis=0, prepend=seen[:1]), axis=1)
    change = 10 * speed**0.7 + np.random.default_rng(0).uniform(0.2, 0.4, len(seen))
    return filmed(change, name, times=times, **fields)


def filmed(change, name="top", *, times=TIMES, levels=None, **fields):
    return Footage(
        name=name,
        times_s=times.tolist(),
        change=change.tolist(),
        peak_change=np.minimum(change * 30, 255).astype(int).tolist(),
        levels=np.tile([10, 60, 120, 180, 240], (len(times), 1)) if levels is None else levels,
        **fields,
    )


def trace(values, role="state", name=None, **fields):
    names = fields.pop("names", [str(place) for place in range(values.shape[1])])
    return Trace(name=name or role, role=role, values=values.astype("f4"), names=names, **fields)


def episode(cameras, *traces, times=TIMES, **fields):
    log = Logbook(name="log", times_s=times.tolist(), traces=list(traces), **fields)
    return Measurements(cameras=cameras, logs=[log])


def flags(outcomes):
    return [each for each in outcomes if isinstance(each, Finding) and each.level == "flag"]
