import numpy as np
import pytest

from checks.assess import assess
from checks.measure import measure
from checks.picture import maps
from checks.rules.tracks.lag import track_lag
from episodes.formats import open_dataset
from tests.checks.tracks.scenes import TAKE, levels, scene
from tests.egocentric import write_egodex


def ahead(values, rows):
    return values.take(np.arange(len(values)) + rows, axis=0, mode="clip")


@pytest.mark.parametrize("rows", [-30, -9, 9, 30])
@pytest.mark.parametrize("with_pose", [False, True])
def test_a_lag_is_flagged_with_its_offset(rows, with_pose):
    hands = {side: ahead(points, rows) for side, points in TAKE.hands.items()}
    episode = scene(pose=ahead(TAKE.camera, rows * with_pose), **hands)
    [found] = track_lag(episode)
    assert (found.level, found.value) == ("flag", pytest.approx(rows / 30, abs=0.07))
    assert ("ahead of" if rows > 0 else "behind") in found.message
    assert assess(episode, {}).camera_offsets_s == {"head": found.value}


@pytest.mark.parametrize("units", ["world", "camera", "pixels"])
def test_tracks_in_step_have_no_finding(units):
    assert list(track_lag(scene(units))) == []


def test_hands_that_rest_cannot_be_lined_up():
    noise = np.random.default_rng(0).normal(0, 1e-4, TAKE.hands["left"].shape)
    [outcome] = track_lag(scene(**{side: hand[0] + noise for side, hand in TAKE.hands.items()}))
    assert outcome.applies


@pytest.mark.parametrize("metres", [0.2, 0.4, 0.6, 2])
def test_tracks_that_miss_their_hands_get_no_lag_by_chance(metres):
    hands = {side: hand + np.array([metres, 0, 0]) for side, hand in TAKE.hands.items()}
    assert levels(track_lag(scene(**hands))) == []


def test_world_points_without_a_pose_are_not_assessed():
    [outcome] = track_lag(scene(pose=None))
    assert not outcome.applies


def test_maps_are_kept_only_for_a_camera_that_shows_a_track(tmp_path):
    write_egodex(tmp_path / "task/0", TAKE)
    [episode] = open_dataset(tmp_path).episodes
    measured = measure(episode)
    assert assess(measured, {}).camera_offsets_s == {"camera": pytest.approx(0, abs=0.07)}
    [bare] = measure(episode.model_copy(update={"logs": []})).cameras
    assert not len(bare.change_maps)
    assert (bare.region_change == measured.cameras[0].region_change).all()


def test_a_long_video_keeps_a_bounded_number_of_maps_from_start_to_end():
    kept = maps.ChangeMaps()
    for block in np.array_split(np.arange(5000), 83):
        kept.add(block[:, None])
    assert maps.MOST_MAPS / 2 < len(kept.kept) <= maps.MOST_MAPS
    assert np.ravel(kept.kept).tolist() == list(range(0, 5000, kept.stride))
