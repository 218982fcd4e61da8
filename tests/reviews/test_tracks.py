"""The figures that are drawn for judges, and the signals that go with them."""

import json
from dataclasses import replace

import numpy as np
import pytest

from episodes.formats import open_dataset
from episodes.formats.episode import Intrinsics
from judgments.signals import seen_signals
from judgments.tracks import Tracks
from tests import egocentric
from tests.footage import write_video

TAKE = egocentric.take(seconds=0.5)
TRUE = TAKE.pixels(TAKE.hands["right"]) / egocentric.SIZE


def written(folder, take=TAKE):
    egocentric.write_egodex(folder / "0", take)
    return open_dataset(folder).episodes[0]


def with_lens(episode, lens):
    camera = episode.cameras[0].model_copy(update={"intrinsics": lens})
    return episode.model_copy(update={"cameras": [camera]})


def right_hand(episode, times=TAKE.times):
    return next(one for one in Tracks(episode).on_camera(0, times) if one.side == "right")


def test_each_frame_gets_its_own_row_and_none_once_the_track_ends(tmp_path):
    episode = written(tmp_path)
    for early_s in (-0.004, 0.004):
        hand = right_hand(episode, TAKE.times + early_s)
        assert hand.points == pytest.approx(TRUE, abs=1e-4)
    assert (hand.label, len(hand.bones)) == ("R", 24)
    assert np.isnan(right_hand(episode, np.array([0.5])).points).all()


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_hand_turns_upright_with_its_picture(tmp_path, turns):
    episode = written(tmp_path)
    write_video(tmp_path / "0.mp4", TAKE.frames, fps=30, rotation=90 * turns)
    marked = np.zeros(egocentric.SIZE[::-1])
    x, y = (TRUE[7, 9] * egocentric.SIZE).astype(int)
    marked[y, x] = 1
    upright = np.rot90(marked, turns)
    found = right_hand(episode).points[7, 9] * upright.shape[::-1]
    assert found == pytest.approx(np.argwhere(upright)[0, ::-1] + 0.5, abs=0.5)


def test_intrinsics_of_the_upright_picture_or_of_a_larger_one_are_followed(tmp_path):
    episode = written(tmp_path)
    larger = Intrinsics(fx=224, fy=224, cx=160, cy=120, size=(320, 240))
    assert right_hand(with_lens(episode, larger)).points == pytest.approx(TRUE, abs=1e-4)
    write_video(tmp_path / "0.mp4", np.rot90(TAKE.frames, -1, (1, 2)), fps=30, rotation=90)
    assert right_hand(episode).points == pytest.approx(TRUE, abs=1e-4)


def test_points_behind_the_camera_or_unknown_are_left_out_and_doubts_are_kept(tmp_path):
    points, sure = TAKE.hands["right"].copy(), np.ones((15, 25))
    points[3, 4] = 2 * TAKE.camera[3, :3, 3] - points[3, 4]
    points[5, 6], sure[8, 9] = np.nan, 0.3
    take = replace(TAKE.with_hand("right", points), confidences={"left": sure, "right": sure})
    hand = right_hand(written(tmp_path, take))
    assert np.argwhere(np.isnan(hand.points[..., 0])).tolist() == [[3, 4], [5, 6]]
    assert np.argwhere(hand.doubted).tolist() == [[8, 9]]


def test_a_track_with_no_lens_fits_an_inset_until_it_ends(tmp_path):
    tracks = Tracks(with_lens(written(tmp_path), None))
    assert tracks.on_camera(0, TAKE.times) == []
    times, hand = tracks.inset("right_hand", 0, 10)
    assert times[:-1] == pytest.approx(TAKE.times)
    assert (hand.points[:-1].min(), hand.points[:-1].max()) == pytest.approx((0.05, 0.95))
    assert np.isnan(hand.points[-1]).all()


def test_builders_get_every_row_and_a_plot_gets_centres_and_confidences(tmp_path):
    episode = written(tmp_path)
    whole = {one["name"]: one for one in seen_signals(episode)}
    assert (whole["camera_pose"]["of"], whole["left_hand_confidence"]["of"]) == (
        "camera",
        "left_hand",
    )
    assert np.shape(whole["left_hand"]["values"]) == (15, 75)
    plots = {one["name"]: one for one in seen_signals(episode, most_rows=20)}
    assert set(plots) == set(whole) - {"camera_pose"}
    assert plots["left_hand"]["values"] == pytest.approx(TAKE.hands["left"].mean(axis=1), abs=1e-5)
    sure = plots["left_hand_confidence"]
    assert (sure["channels"], sure["range"]) == (["mean", "lowest", "highest"], [0, 1])
    assert np.array(sure["values"])[:, 1] == pytest.approx(TAKE.confidences["left"].min(axis=1))
    few = seen_signals(episode, most_rows=6)
    assert {len(one["times"]) for one in json.loads(json.dumps(few, allow_nan=False))} == {6}
