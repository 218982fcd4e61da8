"""Time that is lost, misread, or not shared between the picture and the log."""

import math
from dataclasses import replace

import numpy as np

from planting.fault import Draw, Planted, require, seconds
from planting.take import Take


def timestamp_gap(take: Take, draw: Draw) -> Planted:
    """Rows and frames are both lost, and the timestamps show it."""
    lost = draw.span(take.length, draw.samples(0.5, 2.5, take.fps))
    kept = np.delete(np.arange(take.length), lost)
    planted = replace(take.retimed(kept), stamps=take.stamps[kept])
    interval = seconds(range(lost.start - 1, lost.stop), take.fps)
    return Planted(planted, {"lost_s": len(lost) / take.fps}, interval)


def clock(take: Take, draw: Draw) -> Planted:
    stamps, interval = take.stamps.copy(), None
    match how := draw.variant("backwards", "rate", "jitter"):
        case "backwards":
            size, step = draw.between(0.3, 2), draw.span(take.rows, 2)
            stamps[step[-1] :] -= size
            interval = seconds(step, take.rate)
        case "rate":
            size = draw.one_of([draw.between(0.5, 0.8), draw.between(1.25, 1.6)])
            stamps *= size
        case "jitter":
            size = draw.between(0.6, 1)
            steps = np.diff(stamps) * draw.rng.lognormal(0, size, take.rows - 1)
            stamps[1:] = stamps[0] + np.cumsum(steps) * np.ptp(stamps) / steps.sum()
    return Planted(replace(take, stamps=stamps), {"how": how, "size": size}, interval)


def camera_lag(take: Take, draw: Draw) -> Planted:
    """Each stream is cropped from the recording, so that none is padded with a still."""
    frames = draw.one_of(range(math.ceil(0.35 * take.fps), math.floor(1.4 * take.fps) + 1))
    behind = draw.variant(frames, -frames)
    late = draw.one_of([[*take.cameras], [draw.one_of([*take.cameras])]])
    kept = np.arange(max(behind, 0), take.length + min(behind, 0))
    planted = take.retimed(kept)
    # Without starts and stops to line up, nobody could tell.
    require(len(kept) >= 8 * take.fps and planted.speed().std() > 0.08)
    for camera in late:
        planted = planted.with_camera(camera, take.cameras[camera].pick(kept - behind))
    return Planted(planted, {"lag_s": round(behind / take.fps, 3), "cameras": late})


def sped_up(take: Take, draw: Draw) -> Planted:
    """The recorder ran slower than the rate that it states."""
    factor = draw.between(1.35, 2)
    planted = take.retimed(np.arange(0, take.length - 1, factor))
    require(planted.length >= 5 * take.fps)
    return Planted(planted, {"factor": factor})
