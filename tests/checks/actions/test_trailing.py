import numpy as np
import pytest

from checks.rules.sync.follower import follower_numbers
from tests.checks.actions.rigs import by_velocity, flags, outcomes, teleoperated

ARM = teleoperated()


def late(values, rows):
    return values[np.maximum(np.arange(len(values)) - rows, 0)]


@pytest.mark.parametrize("rate", [5, 20, 60])
@pytest.mark.parametrize("rows", [1, 4])
def test_an_earlier_state_is_flagged_with_its_delay(rate, rows):
    arm = teleoperated(rate=rate)
    [flag] = flags(arm.but(action=np.degrees(late(arm.state, rows))))
    assert (flag.check, flag.stream) == ("action_trails_state", "action")
    assert flag.value == pytest.approx(rows / rate, rel=0.1)


def test_exchanged_columns_trail_by_the_followers_lag():
    [flag] = flags(ARM.but(state=ARM.action, action=ARM.state))
    assert flag.value == pytest.approx(0.14, abs=0.03)


def test_a_late_velocity_is_flagged_and_one_measured_with_the_row_is_not():
    [flag] = flags(ARM.but(action=late(by_velocity(ARM).action, 10)))
    assert flag.value == pytest.approx(0.5, abs=0.03)
    assert outcomes(ARM.but(action=np.gradient(ARM.state, axis=0))) == []


def test_one_arm_of_two_may_be_late():
    arms = teleoperated(joints=14)
    [flag] = flags(arms.with_action(np.s_[:, :7], late(arms.action, 12)[:, :7]))
    assert flag.channels == tuple(arms.names[:7])


def test_a_steady_swing_that_leads_is_not_taken_for_one_that_trails_by_a_period():
    swing = np.sin(np.arange(303)[:, None] / 4 + np.arange(6))
    assert outcomes(ARM.but(state=swing[:-3], action=swing[3:])) == []


def test_an_action_that_nothing_follows_is_not_assessed():
    [outcome] = outcomes(ARM.but(action=teleoperated(1).action))
    assert (outcome.check, outcome.applies) == ("action_trails_state", False)


def test_faulty_actions_do_not_time_the_episode():
    assert follower_numbers(ARM.measured())
    half_copied = ARM.with_action(np.s_[:, :2], ARM.state[:, :2])
    assert follower_numbers(half_copied.measured()) == {}
