"""How often a steady seat is unseated, and how soon a drifting one is.

python -m bench.detectors
"""

from collections.abc import Iterable
from math import inf

import numpy as np
from scipy.stats import binomtest

from audits.statistics import step, threshold

SEATS = AUDITS = 2000
P0, STEADY, STREAMS, CHANGE = 0.2, 0.14, 6, 200
# The median delay that the method was designed for, by the miss rate after the change.
DESIGNED = {0.3: 223, 0.4: 83, 0.6: 36}


def wealth(misses: Iterable[bool], p0: float) -> list[float]:
    """W after each audit."""
    path, w = [], 0.0
    for t, miss in enumerate(misses, start=1):
        path.append(w := step(w, t, miss, p0))
    return path


def alarm_at(misses: Iterable[bool], p0: float, streams: int) -> int | None:
    """The number of the audit that raises the alarm, if any does."""
    path = enumerate(wealth(misses, p0), start=1)
    return next((t for t, w in path if w >= threshold(streams)), None)


def is_unseated(rng: np.random.Generator, rate: float) -> bool:
    streams = rng.random((STREAMS, AUDITS)) < rate
    return any(alarm_at(misses, P0, STREAMS) for misses in streams.tolist())


def delays(rng: np.random.Generator, rate: float) -> list[float]:
    """An alarm before the change is no detection, and is left out."""
    rates = np.where(np.arange(AUDITS) < CHANGE, STEADY, rate)
    lives = (rng.random((SEATS, AUDITS)) < rates).tolist()
    alarms = (alarm_at(misses, P0, STREAMS) or inf for misses in lives)
    return [alarm - CHANGE for alarm in alarms if alarm > CHANGE]


def main() -> None:
    rng = np.random.default_rng(0)
    print(f"{SEATS} seats, {STREAMS} streams of {AUDITS} audits each, p0 = {P0:.0%}")
    for rate in (P0, STEADY):
        unseated = sum(is_unseated(rng, rate) for _ in range(SEATS))
        low, high = binomtest(unseated, SEATS).proportion_ci()
        print(f"steady at {rate:.0%}: {unseated / SEATS:.2%} unseated ({low:.2%} to {high:.2%})")
    for rate, designed in DESIGNED.items():
        median, slow = np.percentile(delays(rng, rate), [50, 90], method="lower")
        print(
            f"{STEADY:.0%} to {rate:.0%}: median delay {median:.0f} "
            f"({median / designed - 1:+.1%} from {designed}), nine in ten within {slow:.0f}"
        )


if __name__ == "__main__":
    main()
