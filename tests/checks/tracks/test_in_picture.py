import numpy as np
import pytest

from checks.measurements import Footage, Measurements
from tests.checks.tracks.hands import blocked, found, hand, logged, tracked

CAMERA = Footage(name="head", width=640, height=480)


def leaving(reach):
    """A hand that glides towards the right edge, and is furthest out at row 150."""
    return hand()[:, :, :2] + reach * np.hanning(300)[:, None, None] ** 4 * [1, 0]


@pytest.mark.parametrize("clip", [False, True])
@pytest.mark.parametrize(("units", "size"), [("normalised", 1), ("pixels", [639, 479])])
def test_a_hand_past_the_edge_is_flagged(units, size, clip):
    points = leaving(0.56).clip(0, 1 if clip else 2) * size
    [(check, start, stop)] = found(tracked(points, units=units, cameras=[CAMERA]))
    assert check == "out_of_frame"
    assert 120 < start < 150 < stop < 190


def test_a_fingertip_at_the_edge_is_only_noted():
    points = hand()[:, :, :2]
    points[:, 0, 0] = 1
    assert found(tracked(points, units="normalised"), "note") == [("out_of_frame", 0, 300)]


def test_a_fill_value_is_a_gap_and_not_a_corner():
    points = leaving(0)
    points[100:130] = 0
    assert found(tracked(points, units="normalised")) == [("track_gap", 100, 130)]


def test_pixels_need_their_picture():
    assert blocked(tracked(leaving(0) * 400, units="pixels")) == {"out_of_frame"}


def area():
    return 5000 + 2000 * np.sin(np.arange(300) / 20) + np.random.default_rng(0).normal(0, 40, 300)


def masked(values):
    return found(Measurements(logs=[logged(values, role="mask_area")]))


@pytest.mark.parametrize("factor", [0, 0.6, 3])
@pytest.mark.parametrize(("stop", "found_stop"), [(101, 102), (150, 151), (None, 101)])
def test_a_sudden_mask_area_is_flagged_until_it_returns(factor, stop, found_stop):
    values = area()
    values[100:stop] *= factor
    assert masked(values) == [("mask_jump", 99, found_stop)]


def test_a_flickering_mask_is_flagged():
    values = area()
    values[100:120:2] = 0
    spans = masked(values)
    assert (spans[0][1], spans[-1][2]) == (99, 120)


def test_an_object_that_is_covered_over_several_frames_is_sound():
    assert masked(area() * np.interp(np.arange(300), [100, 105, 150, 155], [1, 0, 0, 1])) == []


def test_a_hand_that_opens_quickly_is_sound():
    opening = np.interp(np.arange(300), [99, 100, 101, 102], [1, 1.1, 1.6, 1.7])
    assert masked(area() * opening) == []
