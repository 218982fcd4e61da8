import numpy as np
import pytest

from audits.statistics import drift_start
from bench.detectors import alarm_at, wealth


def test_wealth_matches_reference_values():
    expected = [0.008292, 0.011015, 0.026487]
    assert wealth([True, False, True], p0=0.2) == pytest.approx(expected, abs=5e-7)


def test_a_seat_that_misses_everything_raises_the_alarm_at_the_eighteenth_audit():
    assert alarm_at([True] * 17, p0=0.2, streams=6) is None
    assert alarm_at([True] * 5000, p0=0.2, streams=6) == 18


def test_a_seat_that_holds_its_level_is_seldom_accused():
    lives = np.random.default_rng(0).random((300, 1000)) < 0.2
    alarms = [alarm_at(misses, p0=0.2, streams=1) is not None for misses in lives.tolist()]
    assert np.mean(alarms) <= 0.05


def test_drift_is_dated_from_where_the_misses_began():
    misses = [True] + [False] * 4999 + [True] * 100
    assert drift_start(misses[: alarm_at(misses, p0=0.2, streams=6)], p0=0.2) == 5001
