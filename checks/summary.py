"""An episode as a few numbers that mean the same on any rig, for evaluators to learn from."""

import numpy as np

from checks.measurements import Footage, Logbook, Measurements
from checks.rules.cameras import MOVING, STILL_LEVELS
from checks.series import Floats

PARTS = 5
RANKS = (10, 50, 90)


def summarise(measurements: Measurements) -> dict[str, float]:
    """The episode's numbers, averaged over streams of a kind. What was not measured is absent."""
    pictures = [_picture(c) for c in measurements.cameras if c.count > 1 and not c.is_depth]
    motions = [_motion(log) for log in measurements.logs if log.count > 1 and log.speed]
    summary = _average(pictures) | _average(motions)
    if measurements.duration_s is not None:
        summary["duration_s"] = measurements.duration_s
    return {key: round(value, 5) for key, value in summary.items()}


def _picture(camera: Footage) -> dict[str, float]:
    # As a share of full scale a second, so that the frame rate matters little.
    change = np.array(camera.change[1:]) / 255 / (camera.period_s or 1)
    return _profile("picture_change", change) | {
        "picture_first_to_last": camera.first_to_last / 255,
        "picture_brightness": camera.brightness / 255,
        "picture_still_share": float(np.mean(np.array(camera.peak_change[1:]) <= STILL_LEVELS)),
    }


def _motion(log: Logbook) -> dict[str, float]:
    speed = np.array(log.speed)[1:]
    return _profile("motion", speed) | {
        "motion_path": float(speed.sum() * log.period_s),
        "motion_still_share": float(np.mean(speed < MOVING)),
    }


def _profile(name: str, series: Floats) -> dict[str, float]:
    parts = np.array_split(np.repeat(series, PARTS), PARTS)
    percentiles = np.percentile(series, RANKS)
    return {
        f"{name}_mean": float(series.mean()),
        f"{name}_std": float(series.std()),
        **{f"{name}_p{q}": float(at) for q, at in zip(RANKS, percentiles, strict=True)},
        **{f"{name}_part{n}": float(part.mean()) for n, part in enumerate(parts, start=1)},
    }


def _average(summaries: list[dict[str, float]]) -> dict[str, float]:
    keys = summaries[0] if summaries else ()
    return {key: sum(summary[key] for summary in summaries) / len(summaries) for key in keys}
