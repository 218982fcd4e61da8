"""Faults that leave every row in place, in a generated pair of hands."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.interpolate import CubicSpline, PchipInterpolator, make_interp_spline

from checks.assess import assess
from checks.events import events
from checks.findings import Finding
from checks.measure import measure
from checks.measurements import Logbook, Measurements, Trace
from checks.rank import gravity
from checks.rules.tracks import FAMILY
from episodes.formats import open_dataset
from episodes.formats.episode import Track
from tests import egocentric
from tests.checks.tracks.hands import hand, tracked

CHECKS = ("track_jitter", "track_gap", "track_swap", "track_shape")
FILLS = {
    "straight lines": lambda rows, points: make_interp_spline(rows, points, k=1),
    "spline": CubicSpline,
    "PCHIP": PchipInterpolator,
}


@pytest.fixture
def take():
    """Four seconds. The right hand closes in rows 29 to 36 and opens in rows 90 to 97."""
    return egocentric.take(seconds=4, size=(16, 12), noise_m=0.0002)


@pytest.fixture
def right(take):
    return take.hands["right"].copy()


def measured(take, *, fps=30, pose=True, scale=1, **hands):
    def trace(name, role, values, **fields):
        rows = values.reshape(len(values), -1).astype("f4")
        return Trace(name=name, role=role, values=rows, **fields)

    traces = [trace("pose", "pose", take.camera, of="camera")] if pose else []
    for side, points in (take.hands | hands).items():
        traces.append(trace(side, "track", points * scale, side=side, track=Track()))
        if take.confidences:
            traces.append(trace(f"{side} score", "confidence", take.confidences[side], of=side))
    times = (np.arange(len(traces[-1].values)) / fps).tolist()
    return Measurements(logs=[Logbook(name="log", times_s=times, traces=traces)])


def findings(episode):
    outcomes = [outcome for check in CHECKS for outcome in FAMILY.checks[check](episode)]
    return [outcome for outcome in outcomes if isinstance(outcome, Finding)]


def only(episode, check, level="flag"):
    [finding] = findings(episode)
    assert (finding.check, finding.level) == (check, level)
    return finding


def rows(finding):
    return round(finding.start_s * 30), round(finding.end_s * 30)


def filled(points, start, stop, how="straight lines"):
    kept = np.delete(np.arange(len(points)), range(start, stop))
    return FILLS[how](kept, points[kept])(np.arange(len(points)))


def resampled(points, fps):
    return CubicSpline(np.arange(len(points)) / 30, points)(np.arange(0, 3.95, 1 / fps))


def noise(shape, deviation):
    return np.random.default_rng(0).normal(0, deviation, shape)


def resting(points):
    return points[0] + noise(points.shape, 0.0002)


def stretched(points, span, factor):
    points[span, 7:10] += (factor - 1) * (points[span, 7:10] - points[span, 6:7])
    return points


@pytest.mark.parametrize(("seed", "noise_m"), [(0, 0), (1, 0.0004)])
def test_sound_hands_have_no_finding_and_one_grasp_and_release(seed, noise_m):
    take = egocentric.take(seed, size=(16, 12), noise_m=noise_m)
    assert findings(measured(take)) == []
    assert [(one.side, one.kind, one.time_s) for one in events(measured(take))] == [
        ("right", "grasp", pytest.approx(take.grasp_s, abs=0.2)),
        ("right", "release", pytest.approx(take.release_s, abs=0.2)),
    ]


@pytest.mark.parametrize(("fps", "scale"), [(5, 1), (30, 1000), (90, 1)])
def test_steady_shake_is_found_at_any_rate_and_in_any_unit(take, fps, scale):
    hands = {side: resampled(points, fps) for side, points in take.hands.items()}
    bare, options = replace(take, confidences=None), {"fps": fps, "scale": scale, "pose": False}
    assert findings(measured(bare, **options, **hands)) == []
    hands["left"] += noise(hands["left"].shape, 0.003)
    finding = only(measured(bare, **options, **hands), "track_jitter")
    assert (finding.stream, finding.start_s) == ("left", None)


def test_a_hand_that_shakes_as_one_is_found_with_the_size_of_its_shake(take, right):
    finding = only(measured(take, right=right + noise((120, 1, 3), 0.003)), "track_jitter")
    assert finding.value == pytest.approx(0.003, abs=0.001)


@pytest.mark.parametrize(
    ("how", "start", "stop", "covers"),
    [("straight lines", 22, 42, "grasp"), ("PCHIP", 50, 70, None), ("spline", 84, 104, "release")],
)
def test_a_filled_gap_is_flagged_with_what_it_hides(take, right, how, start, stop, covers):
    finding = only(measured(take, right=filled(right, start, stop, how)), "track_gap")
    assert rows(finding) == pytest.approx((start, stop), abs=3)
    assert finding.covers == covers
    assert ("straight lines" in finding.message) == (how == "straight lines")


def test_a_filled_gap_is_found_in_rounded_numbers(take, right):
    assert findings(measured(take, right=right.round(4))) == []
    only(measured(take, right=filled(right, 50, 80).round(4)), "track_gap")


def test_a_held_reading_hides_the_grasp_between_an_open_and_a_closed_hand(take, right):
    right[22:42] = right[21]
    assert only(measured(take, right=right), "track_gap").covers == "grasp"


def test_one_lost_row_is_graver_on_a_grasp_than_a_long_gap_elsewhere(take, right):
    other = right.copy()
    right[32], other[45:80] = np.nan, np.nan
    brief, long = (only(measured(take, right=points), "track_gap") for points in (right, other))
    assert gravity(brief) > gravity(long)


@pytest.mark.parametrize(("stop", "level"), [(52, "note"), (80, "flag")])
def test_a_gap_at_rest_is_a_note_unless_it_is_long(take, right, stop, level):
    finding = only(measured(take, right=filled(resting(right), 40, stop)), "track_gap", level)
    assert "at rest" in finding.message


@pytest.mark.parametrize("order", [1, -1])
def test_a_copy_of_another_stretch_is_a_gap_and_its_original_is_not(take, order):
    left = take.hands["left"].copy()
    left[70:90] = left[20:40][::order] + 0.01
    assert rows(only(measured(take, left=left), "track_gap")) == (70, 90)


def test_a_stretch_from_elsewhere_is_a_gap_and_not_two_leaps(take, right):
    right = resting(right)
    right[50:70] += 0.03
    assert rows(only(measured(take, right=right), "track_gap")) == (50, 70)


@pytest.mark.parametrize("full", [1, 100])
def test_low_confidence_is_a_gap(take, full):
    scores = {side: full * values for side, values in take.confidences.items()}
    scores["right"][25:40] *= 0.2
    finding = only(measured(replace(take, confidences=scores)), "track_gap")
    assert (rows(finding), finding.covers) == ((25, 40), "grasp")


def test_a_doubted_hand_that_rests_is_only_noted(take):
    doubted = replace(take, confidences=take.confidences | {"left": np.full((120, 25), 0.1)})
    only(measured(doubted, left=resting(take.hands["left"])), "track_gap", "note")


def test_fingers_that_an_object_hides_are_no_gap(take):
    scores = take.confidences["right"].copy()
    scores[36:90, 1:] *= 0.4
    assert findings(measured(replace(take, confidences=take.confidences | {"right": scores}))) == []


@pytest.mark.parametrize(("pose", "words"), [(True, "exchanged throughout"), (False, "or an axis")])
def test_hands_that_are_exchanged_throughout_are_flagged_once(take, right, pose, words):
    episode = measured(take, pose=pose, left=right, right=take.hands["left"])
    assert words in only(episode, "track_swap").message


def test_mirrored_coordinates_are_told_from_an_exchange(take):
    mirror = np.array([1, 1, -1])
    hands = {side: points * mirror for side, points in take.hands.items()}
    mirrored = replace(take, hands=hands, camera=take.camera * np.c_[[*mirror, 1]])
    assert "mirrored" in only(measured(mirrored), "track_swap", "note").message


def test_one_hand_of_the_wrong_shape_is_named(take, right):
    assert only(measured(take, right=right * [1, 1, -1]), "track_swap").stream == "right"


@pytest.mark.parametrize(
    ("span", "factor"), [(slice(45, 65), 1.25), (slice(10, 110), 0.7), (slice(None), 1.15)]
)
def test_a_finger_that_changes_length_is_named(take, right, span, factor):
    finding = only(measured(take, right=stretched(right, span, factor)), "track_shape")
    assert (finding.stream, finding.value) == ("right", pytest.approx(factor, abs=0.04))
    assert "index finger" in finding.message
    assert rows(finding) == (45, 65) if span.start == 45 else finding.start_s is None


def test_a_lone_hand_is_held_to_the_proportions_of_a_hand(right):
    only(tracked(stretched(right, slice(None), 1.4)), "track_shape")


def test_a_finger_that_bends_backwards_is_flagged(take, right):
    joint, bone = right[:, 7], right[:, 7] - right[:, 6]
    back = np.cross(right[:, 21] - right[:, 6], bone)
    back /= np.linalg.norm(back, axis=1, keepdims=True)
    right[45:65, 8], right[45:65, 9] = (joint + 0.024 * back)[45:65], (joint + 0.046 * back)[45:65]
    finding = only(measured(take, right=right), "track_shape")
    assert "index finger bends backwards" in finding.message


def test_points_in_no_known_order_are_not_held_to_a_hand():
    [outcome] = FAMILY.checks["track_shape"](tracked(hand()))
    assert not outcome.applies


def test_fingers_that_open_and_close_on_the_way_grasp_nothing(take, right):
    flying = right + np.arange(120)[:, None, None] * [0.02, 0, 0]
    flying[:, [4, 9, 14]] = 0.6 * flying[:, [4, 9, 14]] + 0.4 * flying[:, [4]]
    assert events(measured(take, right=flying)) == []


def test_a_grasp_that_ends_on_the_way_is_released_where_the_hand_stops():
    row = np.arange(120)
    points = np.zeros((120, 21, 3))
    points[:, 9, 1] = 0.1
    points[:, [8, 12], 0] = np.interp(row, [30, 50, 52, 82], [0.1, 0.06, 0.06, 0.09])[:, None]
    points[..., 2] += np.interp(row, [43, 77], [0.1, 0.6])[:, None]
    found = events(tracked(points + noise(points.shape, 0.0001)))
    assert [(one.kind, one.time_s * 30) for one in found] == [
        ("grasp", pytest.approx(40, abs=2)),
        ("release", pytest.approx(78, abs=2)),
    ]


@pytest.mark.parametrize("damaged", ["take/right_hand.npy", "0.hdf5"])
def test_the_checks_could_not_run_on_a_log_that_cannot_be_read(tmp_path, take, damaged):
    if damaged.endswith("npy"):
        egocentric.write_manifest(tmp_path, {"take": take})
    else:
        egocentric.write_egodex(tmp_path / "0", take)
    [episode] = open_dataset(tmp_path).episodes
    (tmp_path / damaged).write_bytes(b"broken")
    assessment = assess(measure(episode.model_copy(update={"cameras": []})))
    assert {one.check for one in assessment.not_assessed if one.applies} >= set(CHECKS)
    assert [one.check for one in assessment.findings if one.level == "flag"] == ["unreadable"]
