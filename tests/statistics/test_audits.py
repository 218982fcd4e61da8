import numpy as np
import pytest
from scipy.stats import hypergeom

from audits.statistics import chance_of_passing, drift_start, lot_bound, most_critical, sample_size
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


@pytest.mark.parametrize("limit", [0.01, 0.05, 0.1, 0.3])
@pytest.mark.parametrize(("lot", "n"), [(1, 1), (20, 0), (20, 19), (20, 20), (101, 40), (500, 90)])
def test_the_chance_of_passing_adds_up_the_samples_that_the_bound_releases(lot, n, limit):
    released = [x for x in range(min(n, 30) + 1) if lot_bound(lot, n, x) <= limit]
    for share in (0, 0.02, 0.1, 0.4):
        expected = hypergeom.pmf(released, lot, round(share * lot), n).sum()
        assert chance_of_passing(lot, n, limit, share) == pytest.approx(expected)


@pytest.mark.parametrize("critical", [5, 12, 30])
def test_lots_pass_as_often_as_was_foretold(critical):
    found = np.random.default_rng(0).hypergeometric(critical, 500 - critical, 120, size=20_000)
    passes = np.array([lot_bound(500, 120, x) <= 0.05 for x in range(critical + 1)])
    foretold = chance_of_passing(500, 120, 0.05, critical / 500)
    assert passes[found].mean() == pytest.approx(foretold, abs=0.01)


@pytest.mark.parametrize(("lot", "limit"), [(1, 0.05), (10, 0.05), (200, 0.05), (2000, 0.2)])
def test_the_sample_is_the_smallest_that_releases_nine_good_lots_in_ten(lot, limit):
    critical = round(lot * limit / 5)

    def is_enough(n):
        # Fewer finds only lower the bound, so the ninth decile decides.
        return lot_bound(lot, n, int(hypergeom.ppf(0.9, lot, critical, n))) <= limit

    size = sample_size(lot, limit)
    assert is_enough(size)
    assert not any(is_enough(n) for n in range(1, size))


def test_an_empty_lot_needs_no_sample():
    assert sample_size(0, 0.05) == 0
