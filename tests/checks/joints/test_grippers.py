import numpy as np
import pytest

from checks.events import events
from checks.measurements import Measurements
from checks.rules.joints.frozen import joint_frozen
from checks.rules.joints.stuck import gripper_stuck
from episodes.formats.episode import Track
from tests.checks.joints.robots import ROWS, arm, found, gripping, log, path, ramp, robot, trace

COMMAND = ramp((5, 0), (5.05, 1), (12, 1), (12.05, 0))
STALLED = ramp((5.1, 0), (5.5, 0.6), (12.1, 0.6), (12.5, 0))


def timeline(episode, offset_s=0):
    return [(event.kind, round(event.time_s)) for event in events(episode, offset_s)]


@pytest.mark.parametrize("name", ["gripper", "6"])
@pytest.mark.parametrize(
    ("reading", "command"),
    [(STALLED, COMMAND), (1 - STALLED, 1 - COMMAND), (0.04 - 0.04 * STALLED, 2 * COMMAND - 1)],
    ids=["high closes", "low closes", "other units"],
)
def test_a_gripper_stalled_on_an_object_has_grasped_and_is_not_stuck(reading, command, name):
    episode = gripping(reading, command, name)
    assert found([*gripper_stuck(episode), *joint_frozen(episode)]) == []
    assert timeline(episode) == [("grasp", 5), ("release", 12)]


@pytest.mark.parametrize("name", ["gripper", "6"])
@pytest.mark.parametrize(
    ("reading", "start_s"),
    [(0 * STALLED, 0), (ramp((5.1, 0), (5.5, 0.6)), 5.5)],
    ids=["never closes", "never opens"],
)
def test_a_gripper_that_ignores_its_command_is_stuck(reading, start_s, name):
    assert found(gripper_stuck(gripping(reading, COMMAND, name))) == [("flag", start_s, 20)]


def test_a_trigger_that_trembles_at_rest_asks_for_nothing():
    tremor = np.random.default_rng(0).normal(0.02, 0.004, (ROWS, 1))
    episode = gripping(0 * STALLED, tremor)
    assert found(gripper_stuck(episode)) == events(episode) == []


def test_a_gripper_with_no_reading_gives_events_but_cannot_be_stuck():
    action = trace("action", np.hstack([path(), COMMAND]), [*"abcdef", "gripper"])
    episode = Measurements(logs=[log(trace("state", arm()), action)])
    assert [each.applies for each in gripper_stuck(episode)] == [False]
    assert timeline(episode, offset_s=1) == [("grasp", 6), ("release", 13)]


def test_a_stall_tells_which_way_closes_when_the_gripper_starts_shut():
    command = ramp((2, 0), (2.5, 1), (5, 1), (5.4, 0), (12, 0), (12.4, 1))
    reading = ramp((2.1, 0), (2.6, 1), (5.1, 1), (5.3, 0.4), (12.2, 0.4), (12.5, 1))
    assert timeline(gripping(reading, command)) == [("grasp", 5), ("release", 12)]


def test_each_hand_has_its_own_events():
    state = np.hstack([STALLED, np.roll(STALLED, 60)])
    episode = robot(state, names=["left_gripper", "right_gripper"])
    assert [(event.side, event.kind) for event in events(episode)] == [
        ("left", "grasp"),
        ("right", "grasp"),
        ("left", "release"),
        ("right", "release"),
    ]


def test_a_tracked_hand_grasps_when_thumb_and_fingertips_meet_despite_a_gap():
    points = np.zeros((ROWS, 21, 3))
    points[:, 9, 1] = 0.09
    points[:, [8, 12], 0] = 0.12 - 0.16 * STALLED
    points[150:170] = np.nan
    hand = trace("track", points.reshape(ROWS, -1), track=Track(), side="left")
    assert timeline(Measurements(logs=[log(hand)])) == [("grasp", 5), ("release", 12)]


@pytest.mark.parametrize("command", [COMMAND, 1 - COMMAND])
def test_a_reading_that_never_changes_leaves_the_events_to_the_command(command):
    assert timeline(gripping(0 * STALLED, command)) == [("grasp", 5), ("release", 12)]


@pytest.mark.parametrize("name", ["gripper", "6"])
def test_a_gripper_that_rests_and_then_steps_with_its_command_is_not_stuck(name):
    command = ramp((1, 0.2), (1.2, 0.23), (1.4, 0.2), (10, 0.2), (10.05, 0.45), (10.4, 0.5))
    assert (
        found(gripper_stuck(gripping(np.roll(command, 1).clip(max=command), command, name))) == []
    )


def test_a_gripper_that_catches_up_at_once_with_an_earlier_command_was_stuck():
    command = ramp((5, 0), (5.3, 1), (12, 1), (12.5, 0))
    reading = ramp((5.8, 0), (5.85, 1), (12.1, 1), (12.6, 0))
    assert found(gripper_stuck(gripping(reading, command))) == [("flag", 0, 5.85)]
