import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from contests.statistics.bounds import allowed, chances, power, sample_size, upper
from tests.statistics.gold import TERMS


@pytest.mark.parametrize(
    ("x", "n", "d", "bound"),
    [
        (0, 59, 0.05, 0.049508),
        (0, 58, 0.05, 0.050339),
        (2, 100, 0.05, 0.061619),
        (3, 200, 0.025, 0.043208),
        (0, 0, 0.05, 1),
        (7, 7, 0.05, 1),
    ],
)
def test_upper_bound_matches_reference_values(x, n, d, bound):
    assert upper(x, n, d) == pytest.approx(bound, abs=5e-7)


def test_too_few_examples_allow_not_even_a_clean_record():
    assert [allowed(n, 0.05, 0.025) for n in (0, 71, 72)] == [-1, -1, 0]


def test_later_ranks_are_allowed_fewer_misses():
    assert [allowed(300, 0.05, TERMS.level(rank)) for rank in (1, 2, 10, 100)] == [7, 6, 3, 1]


@given(st.integers(1, 500), st.floats(0.011, 0.49), st.floats(1e-6, 0.09))
def test_allowed_is_the_last_count_whose_bound_is_within_the_ceiling(n, a, d):
    x = allowed(n, a, d)
    assert x == -1 or upper(x, n, d) <= a + 1e-9
    assert upper(x + 1, n, d) > a - 1e-9


def test_chance_of_passing_matches_the_reference_value():
    assert chances(np.array([1]), m=100, n_sealed=300, a=0.05, d=0.025)[0] == pytest.approx(
        0.707177, abs=5e-7
    )


def test_there_is_no_chance_of_passing_on_too_little_sealed_gold():
    assert chances(np.array([0]), m=1000, n_sealed=71, a=0.05, d=0.025)[0] == 0


@pytest.mark.parametrize(
    ("a", "sizes"), [(0.1, [36, 70, 231]), (0.05, [72, 142, 465]), (0.02, [183, 359, 1233])]
)
def test_sample_sizes_match_the_planning_table(a, sizes):
    assert [sample_size(a, 0.025, p) for p in (0, a / 5, a / 2)] == sizes


def test_no_smaller_sample_has_the_power():
    n = sample_size(0.25, 0.025, p=0.1)
    assert max(power(fewer, 0.25, 0.025, 0.1) for fewer in range(n)) < 0.8
    assert power(n, 0.25, 0.025, 0.1) >= 0.8


def test_no_sample_proves_a_panel_that_is_at_the_ceiling():
    with pytest.raises(ValueError, match="below the ceiling"):
        sample_size(0.05, 0.025, p=0.05)
