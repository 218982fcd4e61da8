import numpy as np
import pytest

from checks.relative.reference import Profile, Reference
from checks.rules.joints.rough import rough_motion
from checks.smoothness import MEASURES, dimensionless_jerk, ldlj, sparc, summary, windows
from tests.checks.joints.robots import TIMES, arm, path, robot

BELL = np.exp(-5 * np.arange(-1, 1, 0.01) ** 2)


def shaky(start=0, stop=None):
    state = arm()
    state[start:stop] += 0.08 * np.sin(TIMES[start:stop, None] * 23)
    return state


def test_the_published_values_are_reproduced():
    assert sparc(BELL, 100) == pytest.approx(-1.41403, abs=1e-5)
    assert dimensionless_jerk(BELL, 100) == pytest.approx(-335.74684, abs=1e-5)
    assert ldlj(BELL, 100) == pytest.approx(-5.81636, abs=1e-5)


def test_the_cut_off_is_capped_at_half_the_rate():
    assert sparc(BELL[::10], 10) == pytest.approx(-1.41663, abs=1e-5)


@pytest.mark.parametrize("name", MEASURES)
def test_each_measure_tells_a_tremor(name):
    calm, rough = (summary(robot(state))[f"{name}_median"] for state in (arm(), shaky()))
    assert np.sign(rough - calm) == MEASURES[name].rougher


def test_windows_are_of_one_length_and_reach_the_end():
    found = windows(robot(arm()))
    assert {round(window.end_s - window.start_s, 2) for window in found} == {5.05}
    assert (found[0].start_s, found[1].start_s, found[-1].end_s) == (0, 2.5, 20)


def test_neither_units_nor_commands_change_the_measures():
    expected = pytest.approx(summary(robot(arm(), path())), rel=1e-3)
    assert summary(robot(np.degrees(arm()), shaky())) == expected


@pytest.mark.parametrize("pace", [0, 0.1])
def test_zero_or_constant_speed_is_not_assessed(pace):
    episode = robot(1 + pace * TIMES[:, None] * np.ones(6))
    (outcome,) = rough_motion(Profile(windows=windows(episode)), Reference())
    assert (summary(episode), outcome.applies) == ({}, False)


def test_a_rough_stretch_is_noted_relative_to_the_batch():
    reference = Reference.of([Profile(windows=windows(robot(arm(seed)))) for seed in range(8)])
    (finding,) = rough_motion(Profile(windows=windows(robot(shaky(300, 340)))), reference)
    assert finding.level == "note"
    assert 10 <= finding.start_s <= 15 < 17 <= finding.end_s
    assert "relative to the batch" in finding.message
