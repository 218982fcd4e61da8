import numpy as np
import pytest

from checks.rules.sync.lag import camera_lag
from checks.rules.sync.wrists import cameras_swapped
from tests.checks.sync.rig import TIMES, arm, camera, episode, flags, trace

LEFT, RIGHT, RESTING = arm(1), arm(2), np.zeros((len(TIMES), 6))


def wrists(left, right):
    return [camera(left, "cam_left_wrist"), camera(right, "cam_right_wrist")]


def arms(left, right):
    return trace(left, name="a", side="left"), trace(right, name="b", side="right")


@pytest.mark.parametrize("right", [RIGHT, RESTING, LEFT + RIGHT], ids=["own", "rest", "alike"])
def test_wrist_views_are_flagged_only_when_exchanged(right):
    assert list(cameras_swapped(episode(wrists(LEFT, right), *arms(LEFT, right)))) == []
    swapped = episode(wrists(right, LEFT), *arms(LEFT, right))
    streams = [finding.stream for finding in flags(cameras_swapped(swapped))]
    assert streams == ["cam_left_wrist", "cam_right_wrist"]
    assert flags(camera_lag(swapped)) == []


@pytest.mark.parametrize("pattern", [("kLeftJoint", "kRightJoint"), ("arm_l_", "arm_r_")])
def test_arms_are_told_apart_by_channel_names(pattern):
    names = [f"{prefix}{place}" for prefix in pattern for place in range(6)]
    both = trace(np.hstack([LEFT, RIGHT]), names=names)
    assert len(flags(cameras_swapped(episode(wrists(RIGHT, LEFT), both)))) == 2


def test_a_swap_is_seen_through_a_lag():
    late = wrists(arm(2, TIMES - 0.8), arm(1, TIMES - 0.8))
    assert len(flags(cameras_swapped(episode(late, *arms(LEFT, RIGHT))))) == 2


@pytest.mark.parametrize(
    ("cameras", "traces", "applies"),
    [
        (wrists(LEFT, LEFT), arms(LEFT, -LEFT), True),
        (wrists(LEFT, RIGHT), [trace(np.hstack([LEFT, RIGHT]))], True),
        ([camera(RIGHT, "left"), camera(LEFT, "right")], arms(LEFT, RIGHT), False),
    ],
    ids=["arms in unison", "unnamed arms", "no wrist cameras"],
)
def test_it_says_when_it_cannot_tell(cameras, traces, applies):
    assert [each.applies for each in cameras_swapped(episode(cameras, *traces))] == [applies]
