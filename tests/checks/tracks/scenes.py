"""Measurements of a generated egocentric recording, with any of its tracks replaced."""

from functools import cache

import av
import numpy as np

from checks.findings import Finding
from checks.measurements import Footage, Logbook, Measurements, Trace
from checks.picture.meter import Meter
from episodes.formats.episode import Intrinsics, Track
from episodes.formats.frames import Frame
from tests.egocentric import FPS, take

TAKE = take(seconds=5.0)
TIMES = TAKE.times


@cache
def camera():
    meter = Meter(with_maps=True)
    for time_s, frame in zip(TIMES.tolist(), TAKE.frames, strict=True):
        meter.add(Frame(time_s, time_s, av.VideoFrame.from_ndarray(frame.copy(), "rgb24"), "raw"))
    (fx, _, cx), (_, fy, cy), _ = TAKE.intrinsics
    lens = Intrinsics(fx=fx, fy=fy, cx=cx, cy=cy)
    return Footage(name="head", intrinsics=lens).model_copy(update=meter.readings(None))


def scene(units="world", pose=TAKE.camera, ball=None, **hands):
    """Points are given in the world, and a hand of None is left out."""
    convert = {"world": np.asarray, "camera": TAKE.in_camera, "pixels": TAKE.pixels}[units]
    traces = [] if pose is None else [_trace("pose", pose, role="pose", of="head")]
    for name, points in (TAKE.hands | hands | {"ball": ball}).items():
        if points is not None:
            seen, kind = convert(points), "object" if name == "ball" else "hand"
            track = Track(kind=kind, units=units, dimensions=seen.shape[2])
            traces.append(_trace(name, seen, role="track", track=track))
    log = Logbook(name="log", times_s=TIMES.tolist(), traces=traces)
    return Measurements(cameras=[camera()], logs=[log], fps=FPS)


def ramp(times, levels):
    """Rows by 1 by 1, to scale a displacement with."""
    return np.interp(TIMES, times, levels)[:, None, None]


def levels(outcomes):
    return [(one.stream, one.level) for one in outcomes if isinstance(one, Finding)]


def _trace(name, values, **fields):
    return Trace(name=name, values=values.reshape(len(values), -1).astype("f4"), **fields)
