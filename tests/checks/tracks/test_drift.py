import numpy as np
import pytest

from checks.rules.tracks.drift import track_drift
from tests.checks.tracks.scenes import TAKE, TIMES, levels, ramp, scene

NOISE = np.random.default_rng(0).normal(0, 0.001, (len(TIMES), 1, 3))
BALL = TAKE.ball[:, None, :3, 3] + NOISE
RIGHT = TAKE.hands["right"]
SLIDE = ramp([2.3, 3.5], [0, 0.12])


@pytest.mark.parametrize("units", ["world", "camera"])
@pytest.mark.parametrize("way", [(0, -1, 0), (0, 0, -1), (0.7, -0.7, 0)])
def test_an_object_that_slides_from_a_shut_hand_is_flagged(units, way):
    [found] = track_drift(scene(units, ball=BALL + SLIDE * way))
    assert (found.stream, found.level) == ("ball", "flag")
    assert 2.3 <= found.start_s < 3.2 < found.end_s


def test_a_slighter_slide_is_flagged_only_on_request():
    episode = scene(ball=BALL + SLIDE * (0, 0, -0.45))
    assert levels(track_drift(episode)) == []
    assert levels(track_drift(episode, threshold=0.4)) == [("ball", "flag")]


def from_then(time_s, values):
    return values[np.minimum(np.arange(len(TIMES)), np.searchsorted(TIMES, time_s))]


SOUND = {
    "carried and let go": BALL,
    "never touched": BALL[:1] + NOISE,
    "left by a hand that stays shut": from_then(2.4, BALL) + NOISE,
    "dropped": BALL - (4.9 * (TIMES - 2.6).clip(0, 0.25) ** 2)[:, None, None] * (0, 1, 0),
    "rolling on after the release": BALL + ramp([3.9, 5], [0, 0.2]) * (-1, 0, 0),
    "swinging from the fingers": BALL
    + 0.07 * np.stack([np.sin(2 * TIMES), -np.cos(2 * TIMES), 0 * TIMES], axis=1)[:, None],
}


@pytest.mark.parametrize("how", SOUND)
def test_sound_handling_has_no_finding(how):
    assert list(track_drift(scene(ball=SOUND[how]))) == []


def test_an_object_that_is_handed_over_is_sound():
    taken = SLIDE * (0, -1, 0)
    assert list(track_drift(scene(ball=BALL + taken, left=RIGHT + taken - (0, 0.03, 0)))) == []


def test_a_ball_that_rolls_on_from_an_open_hand_is_only_noted():
    hand = RIGHT[0] + ramp([1, 2], [0, 0.2]) * (1, 0, 0)
    ball = RIGHT[0, 9] + ramp([1, 4], [0, 0.6]) * (1, 0, 0) + NOISE
    assert levels(track_drift(scene(ball=ball, right=hand))) == [("ball", "note")]


def test_a_hand_that_is_lost_meanwhile_is_left_to_the_gap_check():
    right = RIGHT.copy()
    right[75:105] = np.nan
    assert list(track_drift(scene(ball=BALL + SLIDE * (0, -1, 0), right=right))) == []


@pytest.mark.parametrize("episode", [{}, {"units": "pixels", "ball": BALL}])
def test_it_needs_an_object_in_a_space_that_holds_still(episode):
    [outcome] = track_drift(scene(**episode))
    assert not outcome.applies
