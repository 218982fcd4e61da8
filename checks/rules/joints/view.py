"""What the cameras say about movement at a given time."""

import numpy as np

from checks.measurements import Measurements
from checks.rules.views import views

# Sensor and codec noise stay under this many grey levels in the small copy of a frame.
NOISE_LEVELS = 8
BUSY_SHARE = 0.5
IN_STEP_S = 0.25
AROUND_S = 1.0
STANDS_OUT = 2.5


def sees_movement(episode: Measurements, start_s: float, end_s: float) -> bool:
    """Whether some picture is at least half as busy as it usually is."""
    for camera in views(episode, fewest=2):
        first, last = np.searchsorted(camera.times_s, (start_s, end_s))
        during = slice(first + 1, last)
        peaks, usual = camera.peak_change[during], np.median(camera.change)
        live = len(peaks) > 0 and np.median(peaks) > NOISE_LEVELS
        if live and np.mean(camera.change[during]) >= BUSY_SHARE * usual:
            return True
    return False


def sees_leap(episode: Measurements, time_s: float) -> bool:
    for camera in views(episode, fewest=2):
        change, away = np.array(camera.change), np.abs(np.array(camera.times_s) - time_s)
        reach_s = max(IN_STEP_S, camera.period_s)
        near, around = away <= reach_s, (away > reach_s) & (away <= reach_s + AROUND_S)
        if near.any() and around.any():
            usual = max(np.percentile(change[around], 90), np.median(change))
            if change[near].max() > STANDS_OUT * usual:
                return True
    return False
