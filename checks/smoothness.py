"""How smoothly the robot moved, by its measured state. Commands would describe the controller.

SPARC and LDLJ follow Balasubramanian and colleagues, and take a speed profile.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from checks.channels import Channel, by_trace, positions
from checks.grippers import hands
from checks.latest import cache_latest
from checks.measurements import Measurements
from checks.relative.reference import Window
from checks.series import Floats

WINDOW_SAMPLES = 100
SHORTEST_WINDOW_S = 2.0
PAD_LEVEL = 4
CUT_OFF_HZ = 10.0
THRESHOLD = 0.05
LOW_HZ = 2.0
# Of a joint's scale. At rest there is only sensor noise, which is as rough as can be.
LEAST_TRAVEL = 0.1
# Float32 rounding makes even a constant speed vary a little.
LEAST_VARIATION = 1e-3
TINY = 1e-12


def sparc(speed: Floats, rate: float) -> float:
    """Spectral arc length: minus the length of the curve of the normalised spectrum."""
    size = 2 ** (int(np.ceil(np.log2(len(speed)))) + PAD_LEVEL)
    spectrum = np.abs(np.fft.rfft(speed, size))
    spectrum = spectrum[np.fft.rfftfreq(size, 1 / rate) <= CUT_OFF_HZ] / spectrum.max()
    strong = np.flatnonzero(spectrum >= THRESHOLD)
    rises = np.diff(spectrum[strong[0] : strong[-1] + 1])
    return -float(np.hypot(1 / max(len(rises), 1), rises).sum())


def dimensionless_jerk(speed: Floats, rate: float) -> float:
    duration = len(speed) / rate
    return -float(duration**3 / speed.max() ** 2 * np.sum(_jerk(speed, rate) ** 2) / rate)


def ldlj(speed: Floats, rate: float) -> float:
    """Log dimensionless jerk."""
    return -float(np.log(max(-dimensionless_jerk(speed, rate), TINY)))


def rms_jerk(speed: Floats, rate: float) -> float:
    return float(np.sqrt(np.mean(_jerk(speed, rate) ** 2)))


def _jerk(speed: Floats, rate: float) -> Floats:
    return np.diff(speed, 2) * rate**2


def power_ratio(speed: Floats, rate: float) -> float:
    """The power of the speed's slow changes over that of its fast ones, in decibels."""
    power = np.abs(np.fft.rfft((speed - speed.mean()) * np.hanning(len(speed)))) ** 2
    low = np.fft.rfftfreq(len(speed), 1 / rate) <= min(LOW_HZ, rate / 4)
    floor = TINY * (power.sum() or 1)
    return float(10 * np.log10((power[low].sum() + floor) / (power[~low].sum() + floor)))


class Measure(NamedTuple):
    label: str
    of: Callable[[Floats, float], float]
    rougher: int
    """The direction in which it moves as motion gets rougher."""


MEASURES = {
    "sparc": Measure("SPARC", sparc, -1),
    "ldlj": Measure("LDLJ", ldlj, -1),
    "rms_jerk": Measure("RMS jerk", rms_jerk, 1),
    "power_ratio": Measure("power ratio", power_ratio, -1),
}


@cache_latest
def windows(episode: Measurements) -> list[Window]:
    """Smoothness in half-overlapping windows of one length, since every measure depends on it."""
    if not (joints := _joints(episode)):
        return []
    lead = joints[0]
    size = max(WINDOW_SAMPLES, lead.rows(SHORTEST_WINDOW_S))
    path = np.array([joint.on(lead.times) / joint.scale for joint in joints])
    rate = 1 / lead.period_s
    speed = np.linalg.norm(np.diff(path), axis=0) * rate
    last = len(speed) - size
    found = []
    for start in [*range(0, last, size // 2), last] if last >= 0 else []:
        part = speed[start : start + size]
        travel = np.ptp(path[:, start : start + size], axis=1).max()
        if travel >= LEAST_TRAVEL and np.ptp(part) > LEAST_VARIATION * part.max():
            start_s, end_s = lead.log.interval((start, start + size + 1))
            numbers = {name: round(each.of(part, rate), 5) for name, each in MEASURES.items()}
            found.append(Window(start_s=start_s, end_s=end_s, numbers=numbers))
    return found


def summary(episode: Measurements) -> dict[str, float]:
    """The median and the worst window of each measure; empty if there is no window."""
    numbers = {}
    for name, measure in MEASURES.items():
        if values := [window.numbers[name] for window in windows(episode)]:
            numbers[f"{name}_median"] = round(float(np.median(values)), 5)
            numbers[f"{name}_worst"] = max(values) if measure.rougher > 0 else min(values)
    return numbers


def _joints(episode: Measurements) -> list[Channel]:
    """The moving joints of the widest signals: narrower ones tend to restate them as poses."""
    fingers = [finger for hand in hands(episode) for finger in hand]
    signals = by_trace([each for each in positions(episode) if each not in fingers])
    widest = max(map(len, signals), default=0)
    return [each for signal in signals if len(signal) == widest for each in signal if each.moves]
