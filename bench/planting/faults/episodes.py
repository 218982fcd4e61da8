"""Episodes that are sound frame by frame, and wrong as a whole."""

import numpy as np

from planting.fault import Draw, Planted, require, seconds
from planting.take import Take
from planting.video import Picture, levels

ENCODER_NOISE_RAD = 2e-5
SENSOR_NOISE_LEVELS = 2


def duplicate_episode(take: Take, draw: Draw) -> Planted:
    match how := draw.variant("encoded again", "log rounded", "trimmed"):
        case "log rounded":
            for name, values in take.signals.items():
                take = take.with_signal(name, values.round(4))
        case "trimmed":
            take = take.retimed(range(draw.samples(0.1, 0.5, take.fps), take.length))
    for camera in take.cameras:
        take = take.painted(camera, lambda _, picture: picture)
    return Planted(take, {"how": how})


def length_outlier(take: Take, draw: Draw) -> Planted:
    """Stopped early, or drawn out by going back and trying again."""
    factor = draw.variant(draw.between(0.12, 0.33), draw.between(2.6, 3.5))
    last = take.length - 1
    there_and_back = last - np.abs(np.arange(round(take.length * factor)) % (2 * last) - last)
    return Planted(take.retimed(there_and_back), {"factor": factor})


def idle(take: Take, draw: Draw) -> Planted:
    """The robot waits where it was slowest, while its sensors stay live."""
    where = draw.variant("start", "middle", "end")
    speed, quarter = take.speed()[: take.length], take.length // 4
    slowest = quarter + int(speed[quarter:-quarter].argmin())
    at = {"start": 0, "middle": slowest, "end": take.length - 1}[where]
    require(speed[at] < 0.1)
    wait = range(at, at + draw.samples(6, 15, take.fps))
    planted = take.retimed(np.insert(np.arange(take.length), at, np.full(len(wait), at)))

    state = planted.signals["state"].copy()
    rows = range(wait.start * take.rows_per_frame, wait.stop * take.rows_per_frame)
    state[np.ix_(rows, take.arm)] += draw.rng.normal(
        0, ENCODER_NOISE_RAD, (len(rows), len(take.arm))
    )

    def grain(_: int, picture: Picture) -> Picture:
        luma, *colour = picture
        noise = draw.rng.standard_normal(luma.shape, dtype=np.float32) * SENSOR_NOISE_LEVELS
        return levels((luma + noise).round()), *colour

    for camera in take.cameras:
        planted = planted.painted(camera, grain, wait)
    details = {"where": where, "wait_s": len(wait) / take.fps}
    return Planted(planted.with_signal("state", state), details, seconds(wait, take.fps))


def runs_into_next(take: Take, draw: Draw) -> Planted:
    extra = draw.samples(1, 4, take.fps)
    planted = take.retimed(range(take.length)).followed_by(draw.neighbour.retimed(range(extra)))
    details = {"next": draw.neighbour.name, "extra_s": extra / take.fps}
    return Planted(planted, details, seconds(range(take.length, planted.length), take.fps))
