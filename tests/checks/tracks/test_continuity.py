import numpy as np
import pytest

from checks.measurements import Measurements
from tests.checks.tracks.hands import blocked, found, hand, logged, outcomes, tracked
from tests.needs import data


@pytest.fixture(params=["simulated", "real"])
def points(request):
    if request.param == "real":
        return np.load(data("hand-track") / "human_joint_right.npy")
    return hand()


def near(check, start, stop):
    return check, pytest.approx(start, abs=3), pytest.approx(stop, abs=3)


@pytest.mark.parametrize("scale", [1, 1000])
def test_a_sound_hand_has_no_finding_in_any_unit(points, scale):
    assert found(tracked(points * scale)) == found(tracked(points * scale), "note") == []


@pytest.mark.parametrize("rows", [1, 3])
@pytest.mark.parametrize("which", [slice(None), 8], ids=["hand", "fingertip"])
def test_a_spike_is_jitter(points, rows, which):
    points[140 : 140 + rows, which] += 0.05
    assert found(tracked(points)) == [near("track_jitter", 140, 140 + rows)]


def test_a_burst_of_shake_is_one_finding(points):
    points[160:190] += np.random.default_rng(1).normal(0, 0.008, (30, 21, 3))
    assert found(tracked(points)) == [near("track_jitter", 160, 190)]


def test_an_object_that_leaps_and_stays_is_jitter():
    centre = hand()[:, :1]
    centre[140:] += 0.2
    assert found(tracked(centre, kind="object")) == [near("track_jitter", 140, 141)]


@pytest.mark.parametrize("fill", [np.nan, 0, -1, "held"])
def test_a_lost_stretch_is_a_gap_and_nothing_else(points, fill):
    points[140:170] = points[139] if fill == "held" else fill
    assert found(tracked(points)) == [("track_gap", 140, 170)]


def test_a_lost_row_or_fingertip_is_only_noted(points):
    points[40], points[140:170, 8] = np.nan, np.nan
    assert found(tracked(points), "note") == [("track_gap", 40, 41), ("track_gap", 140, 170)]
    assert found(tracked(points)) == []


@pytest.mark.parametrize("fill", [np.nan, 0])
def test_a_hand_that_is_never_found_is_one_gap(fill):
    assert found(tracked(np.full((60, 21, 3), fill))) == [("track_gap", 0, 60)]


def test_a_slow_tracker_on_a_fast_clock_has_no_gaps():
    assert found(tracked(hand()[::5].repeat(5, axis=0))) == []


def test_an_object_may_rest_but_not_leap_to_catch_up():
    moving = np.sin(np.arange(200)[:, None, None] / [40, 50, 60])
    resting = np.concatenate([moving[:100], moving[99:100].repeat(40, axis=0), moving[100:]])
    assert found(tracked(resting, kind="object")) == []
    moving[100:140] = moving[99]
    assert found(tracked(moving, kind="object")) == [("track_gap", 100, 140)]


@pytest.mark.parametrize("stop", [170, None])
def test_a_hand_that_turns_into_its_mirror_image_is_swapped(points, stop):
    points[140:stop, :, 0] *= -1
    assert found(tracked(points)) == [("track_swap", 139, stop or len(points))]


@pytest.mark.parametrize("stop", [141, 170, None])
def test_two_hands_that_change_places_are_swapped_once(points, stop):
    right, left = points, points[::-1] * [-1, 1, 1]
    assert found(tracked(left, right)) == []
    left[140:stop], right[140:stop] = right[140:stop].copy(), left[140:stop].copy()
    assert found(tracked(left, right)) == [("track_swap", 139, stop or len(points))]


def test_hands_that_cross_are_not_swapped():
    sweep = np.linspace(-0.3, 0.3, 300)[:, None, None] * [1, 0, 0]
    assert found(tracked(hand() + sweep, hand() - sweep)) == []


def test_two_hands_in_one_signal_are_told_apart_by_name():
    both = np.stack([hand(0.2), hand(0.8)], axis=1)
    both[140:170] = both[140:170, ::-1]
    names = [f"{side}_{place}" for side in ("left", "right") for place in range(63)]
    assert found(Measurements(logs=[logged(both, names=names)])) == [("track_swap", 139, 170)]


def test_channels_that_are_not_whole_points_block_the_checks():
    assert "track_jitter" in blocked(Measurements(logs=[logged(np.ones((30, 7)))]))


def test_no_check_applies_without_tracks():
    assert {each.applies for each in outcomes(Measurements())} == {False}
