"""Footage of a textured room, measured without passing through a codec."""

import av
import numpy as np

from checks.findings import Finding
from checks.measurements import Footage, Logbook, Measurements, Trace
from checks.picture.meter import Meter
from episodes.formats.frames import Frame

FPS, COUNT = 10, 80
WIDTH, HEIGHT = 320, 240


def room(seed=0):
    tiles = np.random.default_rng(seed).integers(30, 200, (30, 60), np.uint8)
    y, x = np.mgrid[:420, :700]
    return tiles[(y + x // 5) // 24, (x + y // 7) // 24]


def fixed(count=COUNT, *, seed=0, row=60, offset=0):
    """A fixed camera that watches a thing cross the room."""
    frames = np.tile(room(seed)[:HEIGHT, offset : offset + WIDTH], (count, 1, 1))
    for index, frame in enumerate(frames):
        left = 10 + 3 * index
        frame[row : row + 70, left : left + 50] = 235
    return frames


def moving(count=COUNT, *, seed=0):
    """A camera that is carried across the room."""
    view = room(seed)
    return np.stack([view[2 * at :, 4 * at :][:HEIGHT, :WIDTH] for at in range(count)])


def blurred(frames, px=9):
    for axis in (1, 2):
        frames = sum(np.roll(frames, by, axis) / px for by in range(-(px // 2), px // 2 + 1))
    return frames.astype(np.uint8)


def lit(frames, gain):
    return np.clip(frames * float(gain), 0, 255).astype(np.uint8)


def footage(frames, **fields):
    meter = Meter()
    for index, pixels in enumerate(frames):
        layout = "gray" if pixels.ndim == 2 else "rgb24"
        picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), format=layout)
        meter.add(Frame(index / FPS, index / FPS, picture, "raw"))
    return Footage(name="top", **fields).model_copy(update=meter.readings(None))


def logbook(state, *, speed=None, stamps=None):
    return Logbook(
        name="log",
        times_s=(np.arange(len(state)) / FPS).tolist(),
        stamps_s=None if stamps is None else stamps.tolist(),
        traces=[Trace(name="state", role="state", values=state.astype(np.float32))],
        speed=[0.5] * len(state) if speed is None else speed.tolist(),
    )


def episode(frames, *logs, **fields):
    return Measurements(cameras=[footage(frames, **fields)], logs=list(logs))


def placed(outcomes):
    return [(f.level, f.start_s, f.end_s) for f in outcomes if isinstance(f, Finding)]
