import numpy as np
import pytest

from checks.angles import continuous
from checks.measurements import Measurements
from checks.rules.joints.jumps import state_jump
from tests.checks.joints.robots import ROWS, TIMES, arm, found, log, path, robot, trace

ANGLE = 2 + TIMES[:, None] / 4
AXIS = np.array([0.6, 0.48, 0.64])


def shifted(start, stop=ROWS):
    state = arm()
    state[start:stop, 1] += 0.5
    return state


def wrapped(turn):
    return (ANGLE / (2 * np.pi) * turn + turn / 2) % turn - turn / 2


def quaternion():
    parts = np.hstack([np.cos(ANGLE / 2), np.sin(ANGLE / 2) * AXIS])
    return parts * np.sign(parts[:, :1])


@pytest.mark.parametrize(("stop", "end_s"), [(ROWS, 5.05), (101, 5.1)], ids=["shift", "spike"])
def test_a_leap_that_no_picture_shows_is_flagged(stop, end_s):
    assert found(state_jump(robot(shifted(100, stop)))) == [("flag", 4.95, end_s)]


def test_a_leap_that_the_picture_shares_is_only_noted():
    change = np.full(ROWS, 3.0)
    change[101] = 12
    assert found(state_jump(robot(shifted(100), change=change))) == [("note", 4.95, 5.05)]


def test_a_stale_first_row_is_only_noted():
    assert found(state_jump(robot(shifted(0, 1)))) == [("note", 0, 0.1)]


@pytest.mark.parametrize(
    "rotation",
    [
        wrapped(2 * np.pi),
        wrapped(360),
        wrapped(4096) + 2048,
        quaternion(),
        wrapped(2 * np.pi) * AXIS,
        np.hstack([0.2 * arm()[:, :2], wrapped(2 * np.pi)]),
    ],
    ids=["radians", "degrees", "ticks", "quaternion", "rotation vector", "euler"],
)
def test_a_rotation_that_wraps_or_flips_has_not_jumped(rotation):
    assert np.abs(np.diff(rotation, axis=0)).max() > 1
    assert found(state_jump(robot(rotation))) == []


def test_a_robot_may_move_on_while_the_recorder_is_late():
    kept = np.r_[0:100, 115:ROWS]
    state = trace("state", arm()[kept])
    late, punctual = log(state, stamps_s=TIMES[kept].tolist()), log(state)
    assert found(state_jump(Measurements(logs=[late]))) == []
    assert found(state_jump(Measurements(logs=[punctual]))) == [("flag", 4.95, 5.05)]


def test_velocities_and_forces_may_leap():
    names = ["a", "b_vel", "c", "d", "e", "f"]
    assert found(state_jump(robot(shifted(100), names=names))) == []
    assert found(state_jump(robot(shifted(100), names=["a", "b_torque", *"cdef"]))) == []


def test_a_lower_threshold_finds_a_smaller_leap():
    state = arm() / 4
    state[:, 1] = 0.1
    state[100:, 1] += 0.015
    assert found(state_jump(robot(state))) == []
    assert found(state_jump(robot(state), threshold=0.02)) == [("flag", 4.95, 5.05)]


@pytest.mark.parametrize(("asked", "flags"), [(6, 0), (-6, 1), (0, 1)])
def test_a_joint_may_snap_the_way_that_its_command_has_just_stepped(asked, flags):
    state, action = arm(), path()
    state[100:, 2] += 0.5
    action[99:, 2] += asked
    assert len([one for one in found(state_jump(robot(state, action))) if "flag" in one]) == flags


def test_a_switch_is_no_angle_that_wraps():
    switch = np.repeat([3.0, -3, 3], 10)[:, None]
    assert np.array_equal(continuous(switch), switch)


def test_small_deltas_beside_a_gripper_are_no_quaternion():
    deltas = np.c_[np.random.default_rng(0).normal(0, 0.01, (40, 3)), np.repeat([1.0, -1], 20)]
    assert np.array_equal(continuous(deltas), deltas)


def test_a_step_into_the_last_row_may_be_a_movement_that_begins():
    state = arm()
    state[-1, 2] += 0.5
    assert [level for level, *_ in found(state_jump(robot(state)))] == ["note"]
