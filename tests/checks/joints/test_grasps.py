"""Grasps, whatever is grasped and whether or not a name tells the gripper."""

import numpy as np
import pytest

from checks.channels import channels
from checks.events import events
from checks.measurements import Measurements
from checks.rules.joints.jumps import state_jump
from checks.rules.joints.stuck import gripper_stuck
from tests.checks.joints import rigs
from tests.checks.joints.rigs import GRASP_S, RELEASE_S, Recording
from tests.checks.joints.robots import arm, found, gripping, log, path, ramp, robot, trace

SEEDS = range(3)
RATE = 15
LATE_S = 0.7


def two_arms(rng, left, right):
    recording = rigs.servo_arm(rng, RATE, 6).beside(rigs.gripper(rng, left, RATE))
    recording = recording.beside(rigs.servo_arm(rng, RATE, 6))
    return recording.beside(rigs.gripper(rng, right, RATE, late_s=LATE_S))


def due(grip, late_s=0):
    both = [("grasp", GRASP_S + late_s), ("release", RELEASE_S + late_s)]
    return both[: {"unused": 0, "never lets go": 1}.get(grip, 2)]


def assert_events(episode, expected):
    expected, got = sorted(expected, key=lambda each: each[1]), events(episode)
    assert [event.kind for event in got] == [kind for kind, _ in expected]
    assert [event.time_s for event in got] == pytest.approx([at for _, at in expected], abs=0.5)


def grippers(episode):
    return {each.index for each in channels(episode) if each.is_gripper}


@pytest.mark.parametrize("grip", rigs.GRIPS)
@pytest.mark.parametrize("commanded", [True, False])
def test_a_named_gripper_gives_each_grasp_and_no_other(grip, commanded):
    for seed in SEEDS:
        recording = two_arms(np.random.default_rng(seed), "plain", grip)
        names = [*"abcdef", "left_gripper", *"ghijkl", "right_gripper"]
        episode = recording.episode(names, commanded=commanded)
        assert_events(episode, due("plain") + due(grip, LATE_S))


@pytest.mark.parametrize("grip", rigs.GRIPS)
def test_an_unnamed_gripper_is_found_in_any_place(grip):
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        recording = two_arms(rng, "plain", grip).picked(rng.permutation(14))
        assert_events(recording.episode(), due("plain") + due(grip, LATE_S))


def test_two_grippers_side_by_side_are_two_hands():
    recording = two_arms(np.random.default_rng(0), "plain", "never lets go")
    episode = recording.picked([*range(6), *range(7, 13), 6, 13]).episode()
    assert_events(episode, due("plain") + due("never lets go", LATE_S))


def test_two_jaws_are_one_hand():
    jaw = ramp((5, 0.04), (5.4, 0.01), (12, 0.01), (12.4, 0.04))
    assert_events(robot(np.hstack([arm(), jaw, -jaw])), [("grasp", 5.2), ("release", 12.2)])


@pytest.mark.parametrize("make", [rigs.servo_arm, rigs.resting_arm, rigs.scripted_arm])
def test_no_joint_of_an_arm_is_taken_for_a_gripper(make):
    for seed in SEEDS:
        recording = make(np.random.default_rng(seed), RATE)
        assert grippers(recording.episode()) == set()
        assert grippers(recording.episode(commanded=False)) == set()


def test_a_base_that_drives_while_the_arms_wait_is_no_gripper():
    recording = two_arms(np.random.default_rng(0), "plain", "unused")
    drive = np.interp(rigs.clock(RATE), [0.1, 0.3, 1.6, 1.8], [0, 0.3, 0.3, 0])[:, None]
    assert grippers(recording.beside(Recording(drive, drive, RATE)).episode()) == {6}


def test_a_name_of_an_arms_joint_outweighs_its_behaviour():
    turn = ramp((5, 0), (5.4, 1.2), (12, 1.2), (12.4, 0))
    assert grippers(gripping(turn, turn, "6")) == {6}
    assert grippers(gripping(turn, turn, "wrist_roll")) == set()


@pytest.mark.parametrize("commanded", [True, False])
def test_a_resting_joint_that_leaps_is_a_fault_and_no_gripper(commanded):
    state, action = arm(), path()
    state[:, 2] = action[:, 2] = 0.3
    state[100:200, 2] = 0.9
    assert len(found(state_jump(robot(state, action if commanded else None)))) == 2


def test_a_seventh_joint_is_not_the_gripper_of_a_seventh_command():
    state = np.hstack([arm(), arm(seed=1)[:, :1]])
    action = np.hstack([np.gradient(path(seed=2), axis=0), ramp((5, 0), (5.05, 1))])
    episode = Measurements(logs=[log(trace("state", state), trace("action", action))])
    assert [each.applies for each in gripper_stuck(episode)] == [False]
    assert_events(episode, [("grasp", 5)])


def test_a_hand_that_wavers_on_its_trigger_grasps_nothing():
    wavering = ramp((1, 1), (3, 0.8), (4.5, 0.8), (6, 1), (8, 1), (8.4, 0.2), (12, 0.2), (12.4, 1))
    assert_events(gripping(wavering, wavering), [("grasp", 8.2), ("release", 12.2)])


def test_a_leader_that_opens_past_its_followers_stop_does_not_exchange_the_events():
    command = ramp((5, 1.3), (5.4, 0), (8, 0), (8.4, 1.3))
    assert_events(gripping(command.clip(0.3, 1), command), [("grasp", 5.25), ("release", 8.2)])
