import numpy as np
import pytest

from audits.statistics import alarm_at, drift_start, lot_bound, most_critical, wealth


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


@pytest.mark.parametrize(
    ("lot", "n", "x", "most"),
    [(1000, 100, 0, 28), (1000, 100, 2, 59), (50, 50, 3, 3), (50, 0, 0, 50), (0, 0, 0, 0)],
)
def test_the_most_critical_episodes_that_a_lot_can_hold(lot, n, x, most):
    assert most_critical(lot, n, x) == most


def test_the_lot_bound_leaves_out_what_was_found():
    assert lot_bound(1000, 100, 2) == 57 / 998
    assert lot_bound(4, 4, 4) == 0


def test_an_impossible_draw_is_refused():
    with pytest.raises(ValueError, match="cannot be drawn"):
        most_critical(10, 11, 0)
