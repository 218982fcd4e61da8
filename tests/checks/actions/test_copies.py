import numpy as np
import pytest

from checks.measurements import Measurements
from tests.checks.actions.rigs import flags, outcomes, teleoperated
from tests.checks.joints.robots import log, trace

ARM = teleoperated()
COPIES = {
    "exact": lambda state: state,
    "rounded": lambda state: state.round(3),
    "finely rounded": lambda state: state.round(5),
    "half precision": lambda state: state.astype(np.float16),
    "degrees": np.degrees,
    "ticks": lambda state: np.floor(652 * state + 2048),
    "another order": lambda state: state[:, ::-1],
    "with a hole": lambda state: np.where(np.arange(len(state))[:, None] == 40, np.nan, state),
}


@pytest.mark.parametrize("way", COPIES)
def test_a_copy_of_the_same_row_is_flagged_on_the_action(way):
    [flag] = flags(ARM.but(action=COPIES[way](ARM.state)))
    assert (flag.check, flag.stream, len(flag.channels)) == ("action_copies_state", "action", 6)


def test_one_arm_of_two_may_be_the_copy():
    arms = teleoperated(joints=14)
    [flag] = flags(arms.with_action(np.s_[:, 7:], arms.state[:, 7:]))
    assert flag.channels == tuple(arms.names[7:])


def test_a_copy_on_a_slower_clock_is_found():
    action = log(trace("action", ARM.state[::4]), rate=5, name="commands")
    [flag] = flags(Measurements(logs=[log(trace("state", ARM.state)), action]))
    assert flag.check == "action_copies_state"


def test_one_copied_joint_is_only_noted():
    [note] = outcomes(ARM.with_action(np.s_[:, 2], ARM.state[:, 2]))
    assert (note.level, note.channels) == ("note", ("j2",))


def test_the_next_state_is_no_copy_even_on_a_steady_ramp():
    ramps = np.arange(101)[:, None] * np.linspace(0.01, 0.02, 6)
    assert flags(ARM.but(state=ramps[:-1], action=ramps[1:])) == []


def test_an_idle_arm_proves_nothing():
    arms = teleoperated(joints=14)
    state = arms.state * np.repeat([0.02, 1], 7) + 0.5
    assert outcomes(arms.but(state=state).with_action(np.s_[:, :7], state[:, :7])) == []


def test_a_resting_robot_is_not_assessed():
    drift = 1 + 0.005 * ARM.state
    found = outcomes(ARM.but(state=drift, action=drift))
    assert [(each.applies, "hardly moves" in each.why) for each in found] == [(False, True)] * 3


def test_a_log_without_actions_is_not_assessed():
    found = outcomes(Measurements(logs=[log(trace("state", ARM.state))]))
    assert ["no action" in each.why for each in found] == [True] * 3
