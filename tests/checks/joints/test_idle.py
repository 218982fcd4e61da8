import numpy as np
import pytest

from checks.measurements import Measurements
from checks.rules.joints.idle import idle
from tests.checks.joints.robots import ROWS, arm, camera, found, robot


def pause(rows):
    """A state and a picture change that wait from 5 s, with live sensors."""
    order = np.insert(np.arange(ROWS), 100, np.full(rows, 100))[:ROWS]
    noise = np.random.default_rng(0).normal(0, 1e-3, (ROWS, 6))
    return arm()[order] + noise, np.where(np.diff(order, prepend=-1), 3.0, 0.2)


@pytest.mark.parametrize(("seconds", "level"), [(8, "flag"), (3, "note")])
def test_a_pause_in_both_log_and_picture_is_placed(seconds, level):
    state, change = pause(seconds * 20)
    (finding,) = idle(robot(state, change=change))
    assert finding.level == level
    assert (finding.start_s, finding.end_s) == pytest.approx((5, 5 + seconds), abs=0.3)


def test_movement_in_either_the_log_or_the_picture_is_not_idle():
    state, change = pause(160)
    assert found(idle(robot(state))) == found(idle(robot(arm(), change=change))) == []


def test_a_plain_video_is_idle_despite_keyframes():
    _, change = pause(160)
    change[::30] = 1
    (finding,) = idle(Measurements(cameras=[camera(change)]))
    assert (finding.level, finding.value) == ("flag", pytest.approx(8, abs=0.3))


def test_a_robot_that_only_drifts_is_idle_throughout():
    episode = robot(1 + arm() / 2000, change=np.full(ROWS, 0.2))
    assert found(idle(episode)) == [("flag", 0, 20)]
