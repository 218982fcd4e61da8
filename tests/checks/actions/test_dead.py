import numpy as np
import pytest

from checks.measurements import Measurements
from tests.checks.actions.rigs import by_velocity, flags, follow, outcomes, teleoperated
from tests.checks.joints.robots import log, ramp, trace

ARM = teleoperated(seconds=20)
BY = {"position": ARM, "velocity": by_velocity(ARM)}
GRASP = ramp((0, 1), (5, 1), (5.5, 0.3), (12, 0.3), (12.5, 1), (20, 1))


def placed(recording):
    return [(f.check, f.start_s, f.end_s, set(f.channels)) for f in flags(recording)]


def gripping(reading, command, arm=ARM):
    state, action = np.hstack([arm.state, reading]), np.hstack([arm.action, command])
    return arm.but(state=state, action=action, names=[*arm.names, "gripper"])


@pytest.mark.parametrize("control", BY)
@pytest.mark.parametrize("rows", [(0, 400), (100, 260)])
@pytest.mark.parametrize("joints", [[2], [0, 1, 2, 3, 4, 5]])
def test_zeros_are_placed_while_the_joints_move(control, rows, joints):
    [flag] = flags(BY[control].with_action(np.s_[slice(*rows), joints], 0))
    assert (flag.check, flag.stream) == ("action_dead", "action")
    assert (flag.start_s, flag.end_s) == (rows[0] / 20, rows[1] / 20)
    assert flag.value == pytest.approx(flag.end_s - flag.start_s, abs=0.01)
    assert set(flag.channels) <= {f"j{joint}" for joint in joints}


def test_a_stale_position_is_dead_too():
    stale = ARM.with_action(np.s_[100:260, 1], ARM.action[100, 1])
    assert placed(stale) == [("action_dead", 5, 13, {"j1"})]


def test_an_unnamed_arm_is_paired_by_how_the_other_follows():
    arms = teleoperated(joints=14).but(names=None).with_action(np.s_[:, 7:], 0)
    [flag] = flags(arms)
    assert set(flag.channels) == {str(place) for place in range(7, 14)}


def test_no_command_at_all_is_dead_in_any_space():
    assert [f.check for f in flags(ARM.but(action=np.zeros((400, 4)), names=None))] == [
        "action_dead"
    ]


def test_a_gripper_that_works_without_a_command_is_flagged():
    assert placed(gripping(GRASP, 0 * GRASP)) == [("action_dead", 0, 20, {"gripper"})]


def test_a_gripper_may_close_further_when_its_object_slips_out():
    slips = ramp((0, 1), (5, 1), (5.5, 0.6), (9, 0.6), (9.2, 0), (12, 0), (12.5, 1), (20, 1))
    assert outcomes(gripping(slips, ramp((0, 1), (4.9, 1), (5, 0), (11.9, 0), (12, 1)))) == []


def test_a_gripper_of_plus_and_minus_one_beside_small_steps_is_alive():
    steps = ARM.but(action=by_velocity(ARM).action / 100)
    assert flags(gripping(GRASP, np.where(GRASP > 0.99, -1.0, 1.0), steps)) == []


def test_a_slow_journey_home_is_commanded():
    homing = ARM.with_action(np.s_[300:], 0)
    state = follow(homing.action, 20, top_speed=2)
    state[300:] = follow(np.vstack([state[300], homing.action[301:]]), 20, top_speed=0.15)
    assert flags(homing.but(state=state)) == []


def test_a_joint_that_is_geared_to_another_needs_no_command():
    state = np.column_stack([ARM.state[:, :5], -0.8 * ARM.state[:, 1]])
    assert outcomes(ARM.but(state=state).with_action(np.s_[:, 5], 0)) == []


def test_a_joint_that_is_named_passive_needs_no_command():
    passive = ARM.but(names=[*"abcde", "passive_wrist"])
    assert outcomes(passive.with_action(np.s_[:, 5], 0)) == []


def test_padding_is_not_dead():
    state, action = (np.pad(x, [(0, 0), (0, 16 - x.shape[1])]) for x in (ARM.state, ARM.action))
    padded = ARM.but(state=state, action=action, names=None)
    assert outcomes(padded.with_action(np.s_[:, 5], 0)) == []


def test_an_unused_turn_of_a_pose_is_at_most_noted():
    pose = by_velocity(ARM).but(names=["x", "y", "z", "roll", "pitch", "yaw"])
    assert [each.level for each in outcomes(pose.with_action(np.s_[:, 3], 0))] == ["note"]


def test_an_unused_signal_beside_the_one_that_drives_is_only_noted():
    unused = trace("action", 0 * ARM.action, name="action.velocity")
    episode = Measurements(logs=[log(*ARM.measured().logs[0].traces, unused)])
    assert [(each.level, each.stream) for each in outcomes(episode)] == [("note", unused.name)]


def test_a_channel_that_only_one_signal_takes_for_a_gripper_does_not_shift_the_pairs():
    arms = teleoperated(joints=14, seconds=20).but(names=None)
    darting = arms.with_action(np.s_[:, 6:7], GRASP)
    [flag] = flags(darting.with_action(np.s_[:, 9], 0))
    assert flag.channels == ("9",)


def test_a_clipped_command_is_left_to_saturation():
    peak = np.sin(np.arange(400) / 130)
    state = np.column_stack([ARM.state[:, :5], peak])
    assert flags(ARM.but(state=state).with_action(np.s_[:, 5], peak.clip(max=0.6))) == []


def test_a_thumb_that_is_told_past_its_stop_may_be_pushed_off_it():
    pushed = ramp((0, 0), (1, 1.7), (14, 1.7), (16, 1), (18, 1.7), (20, 1.7))
    assert placed(gripping(pushed, np.full_like(pushed, 3))) == []
    assert [check for check, *_ in placed(gripping(pushed, 0 * pushed))] == ["action_dead"]
