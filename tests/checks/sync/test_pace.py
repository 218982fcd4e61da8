import numpy as np
import pytest

from checks.relative.reference import Profile, Reference
from checks.rules.sync.follower import LAG
from checks.rules.sync.pace import numbers, sped_up, sped_up_beside_others
from tests.checks.sync.rig import TIMES, arm, episode, flags, trace


def by_position(seed, factor=1, lag_s=0.125):
    taken = TIMES * factor
    return episode([], trace(arm(seed, taken - lag_s)), trace(arm(seed, taken), "action"))


def by_velocity(seed, factor=1):
    taken = TIMES * factor
    degrees_a_second = np.degrees(arm(seed, taken + 0.01) - arm(seed, taken - 0.01)) / 0.02
    return episode([], trace(arm(seed, taken)), trace(degrees_a_second, "action"))


def compared(one, others):
    reference = Reference.of([Profile(numbers=numbers(each)) for each in others])
    return list(sped_up_beside_others(Profile(numbers=numbers(one)), reference))


def test_follower_lag_is_measured_to_a_fraction_of_a_row():
    assert numbers(by_position(0)) == {LAG: pytest.approx(0.125, abs=0.003)}


@pytest.mark.parametrize("take", [by_position, by_velocity])
def test_the_factor_is_found_beside_a_partly_faulty_batch(take):
    batch = [take(seed, 1.5 if seed < 2 else 1) for seed in range(7)]
    assert compared(take(9), batch) == []
    [finding] = flags(compared(take(9, 30 / 22), batch))
    assert finding.value == pytest.approx(30 / 22, abs=0.05)


def test_an_action_that_copies_the_state_times_nothing():
    batch = [by_position(seed, lag_s=0) for seed in range(5)]
    assert compared(by_position(9, 2, lag_s=0), batch) == []


def test_a_tiny_batch_is_no_reference():
    [outcome] = compared(by_position(0, 2), [by_position(1)])
    assert "Too few episodes" in outcome.why


def test_velocities_suggest_the_factor_without_a_reference():
    fast = by_velocity(0, 1.5)
    state, action = fast.logs[0].traces
    alone = episode([], state, trace(np.radians(action.values), "action"))
    note, _ = compared(alone, [])
    assert (note.level, note.value) == ("note", pytest.approx(1.5, abs=0.05))


def stamped(stamps):
    return episode([], trace(arm(0)), stamps_s=stamps.tolist())


def test_its_own_stamps_give_the_factor():
    [finding] = flags(sped_up(stamped(1000 + TIMES * 1.4)))
    assert (finding.stream, finding.value) == ("log", pytest.approx(1.4, abs=0.01))


@pytest.mark.parametrize("stamps", [TIMES, TIMES + 8 * (TIMES > 5), TIMES * 1000, TIMES / 2])
def test_a_gap_other_units_and_a_slow_replay_are_not_a_speed_up(stamps):
    assert flags(sped_up(stamped(stamps))) == []
