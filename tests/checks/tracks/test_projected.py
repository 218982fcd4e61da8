import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from checks.measure import measure
from checks.rules.tracks.edges import out_of_frame
from checks.rules.tracks.path import paths
from checks.rules.tracks.sightings import sightings
from episodes.formats import open_dataset
from episodes.formats.episode import Intrinsics, Track
from episodes.formats.geometry import Viewpoint
from judgments.tracks import Tracks
from tests.checks.tracks.scenes import TAKE, TIMES, levels, ramp, scene
from tests.egocentric import take, write_egodex
from tests.footage import write_video

LEFT, RIGHT = TAKE.hands["left"], TAKE.hands["right"]
LAP = LEFT[0] + (0, -0.3, 0.6)


@pytest.mark.parametrize("units", ["world", "camera"])
def test_a_working_hand_that_leaves_the_picture_is_flagged(units):
    assert list(out_of_frame(scene(units))) == []
    right = RIGHT + ramp([1.5, 2, 3, 3.5], [0, 0.6, 0.6, 0]) * (1, 0, 0)
    [found] = out_of_frame(scene(units, right=right))
    assert (found.stream, found.level) == ("right", "flag")
    assert 1.5 < found.start_s < 2 < 3 < found.end_s < 3.5


@pytest.mark.parametrize(
    "when", [([0], [1]), ([0.5, 1, 4, 4.5], [0, 1, 1, 0]), ([1, 1.5], [1, 0]), ([4.4, 5], [0, 1])]
)
def test_a_hand_that_rests_out_of_view_arrives_or_leaves_is_only_noted(when):
    assert levels(out_of_frame(scene(left=LEFT + ramp(*when) * (LAP - LEFT)))) == [("left", "note")]


@pytest.mark.parametrize("when", [([0], [1]), ([1, 1.3, 3, 3.3], [0, 1, 1, 0])])
def test_a_camera_that_faces_away_hides_even_still_hands(when):
    pose = TAKE.camera.copy()
    pose[:, :3, :3] @= Rotation.from_rotvec(ramp(*when)[:, 0] * (0, np.pi, 0)).as_matrix()
    still = {side: hand[0] + 1e-3 * hand for side, hand in TAKE.hands.items()}
    assert levels(out_of_frame(scene(pose=pose, **still))) == [("left", "flag"), ("right", "flag")]


@pytest.mark.parametrize("fill", [0, np.nan])
def test_a_lost_pose_puts_no_hand_out_of_view(fill):
    pose = TAKE.camera.copy()
    pose[40:100] = fill
    assert list(out_of_frame(scene(pose=pose))) == []


def test_a_hand_that_is_relative_to_its_wrist_has_no_place():
    [outcome] = out_of_frame(scene(left=None, right=RIGHT - RIGHT[:, :1]))
    assert not outcome.applies


@pytest.mark.parametrize("form", ["4 x 4", "3 x 4", "quaternion"])
def test_each_form_of_pose_projects_as_the_matrices_do(form):
    turns = Rotation.from_matrix(TAKE.camera[:, :3, :3]).as_quat()
    poses = {
        "4 x 4": TAKE.camera.reshape(-1, 16),
        "3 x 4": TAKE.camera[:, :3].reshape(-1, 12),
        "quaternion": np.hstack([TAKE.camera[:, :3, 3], turns]),
    }[form]
    lens = Intrinsics(fx=112, fy=112, cx=80, cy=60, size=(160, 120))
    placed = Viewpoint((80, 60), lens, TIMES[:60], poses[:60]).in_picture(Track(), TIMES, RIGHT)
    np.testing.assert_allclose(placed[:60] * (160, 120), TAKE.pixels(RIGHT)[:60])
    assert np.isnan(placed[80:]).all()


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_checks_and_the_overlay_place_a_hand_alike_in_a_rotated_video(tmp_path, turns):
    short = take(seconds=0.5)
    write_egodex(tmp_path / "0", short)
    stored = np.rot90(short.frames, -turns, (1, 2)) if turns % 2 else short.frames
    write_video(tmp_path / "0.mp4", stored, fps=30, rotation=90 * turns)
    [episode] = open_dataset(tmp_path).episodes
    measured = measure(episode)
    drawn = Tracks(episode).on_camera(0, short.times)
    for path, figure in zip(paths(measured), drawn, strict=True):
        [seen] = sightings(path, measured)
        placed = seen.place(short.times, path.points)
        for _ in range(turns):
            placed = np.stack([placed[..., 1], 1 - placed[..., 0]], axis=2)
        assert placed == pytest.approx(figure.points, abs=1e-3)
