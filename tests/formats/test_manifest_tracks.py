import json
from itertools import product

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from episodes.formats import NotRead, open_dataset
from episodes.formats.episode import Intrinsics
from episodes.formats.roles import override
from episodes.formats.signals import read_signals
from episodes.formats.skeletons import SKELETONS
from inputs.errors import BadInput
from tests.egocentric import projected, take
from tests.formats.reading import only_episode

TAKE = take(seconds=0.2)
HAND, POSES = TAKE.hands["right"], TAKE.camera
OPENGL = np.diag([1.0, -1, -1, 1])
LENS = Intrinsics(fx=112, fy=112, cx=80, cy=60)
FORMS = {
    "4x4": lambda poses: poses,
    "by column": lambda poses: poses.transpose(0, 2, 1),
    "3x4": lambda poses: poses[:, :3],
    "xyzw": lambda poses: with_quaternions(poses, scalar_first=False),
    "wxyz": lambda poses: with_quaternions(poses, scalar_first=True),
}
SHEET = """\
Episode;Stream;File;Role;FPS;Intrinsics;Track;Skeleton;Is pose;Of;Axes;Transform
take;head;head.mp4;head;30;112,0|112|80|60
take;hand;hand.npy;;30;;Hand;EgoDex
take;sure;sure.npy;confidence;30;;;;;hand
take;pose;pose.npy;pose;30;;;;;head;OpenGL;World to camera
take;ball;ball.npy;;30;;object;;TRUE
"""


def with_quaternions(poses, **order):
    return np.hstack([poses[:, :3, 3], Rotation.from_matrix(poses[:, :3, :3]).as_quat(**order)])


def declare(root, camera=None, **signals):
    """Each signal is its values and its fields, and replaces the usual one of its name."""
    usual = {"hand": (HAND, {"track": {"skeleton": "egodex"}}), "pose": (POSES, {"role": "pose"})}
    listed = []
    for name, (values, fields) in (usual | signals).items():
        np.save(root / f"{name}.npy", values)
        listed.append({"name": name, "file": f"{name}.npy", **fields})
    head = {"name": "head", "file": "head.mp4", "intrinsics": TAKE.intrinsics.tolist()}
    entry = {"name": "take", "fps": 30, "cameras": [head | (camera or {})], "signals": listed}
    (root / "keepset.json").write_text(json.dumps({"episodes": [entry]}))
    return only_episode(root)


def assert_lands(episode, name="hand", points=HAND):
    np.testing.assert_allclose(projected(episode, name)[1], TAKE.pixels(points), atol=1e-6)


@pytest.mark.parametrize("form", FORMS)
def test_a_pose_in_any_convention_puts_the_hand_on_the_same_pixels(tmp_path, form):
    for axes, transform in product(("opencv", "opengl"), ("camera_to_world", "world_to_camera")):
        poses = POSES @ OPENGL if axes == "opengl" else POSES
        poses = np.linalg.inv(poses) if transform == "world_to_camera" else poses
        fields = {"of": "head", "axes": axes, "transform": transform}
        fields |= {"quaternion": form} if form == "wxyz" else {}
        assert_lands(declare(tmp_path, pose=(FORMS[form](poses), fields)))


def test_channels_names_tell_a_quaternions_order(tmp_path):
    fields = {"role": "pose", "channels": ["x", "y", "z", "qw", "qx", "qy", "qz"]}
    assert_lands(declare(tmp_path, pose=(FORMS["wxyz"](POSES), fields)))


def test_a_lost_pose_stays_blank_through_converting(tmp_path):
    poses = FORMS["xyzw"](POSES) * (np.arange(6) > 3)[:, None]
    read = read_signals(declare(tmp_path, pose=(poses, {"role": "pose", "axes": "opengl"})))
    assert read["pose"].values.any(axis=1).tolist() == [False] * 4 + [True] * 2


@pytest.mark.parametrize(("axes", "turn"), [("opencv", np.eye(4)), ("opengl", OPENGL)])
def test_points_and_an_objects_pose_may_lie_in_the_cameras_axes(tmp_path, axes, turn):
    hand = TAKE.in_camera(HAND) @ turn[:3, :3], {"axes": axes, "track": {"units": "camera"}}
    track = {"kind": "object", "units": "camera", "is_pose": True}
    ball = FORMS["xyzw"](turn @ np.linalg.inv(POSES) @ TAKE.ball), {"axes": axes, "track": track}
    episode = declare(tmp_path, hand=hand, ball=ball)
    assert_lands(episode)
    assert_lands(episode, "ball", TAKE.ball[:, None, :3, 3])


@pytest.mark.parametrize(
    "given",
    [
        {"fx": 112, "fy": 112, "cx": 80, "cy": 60},
        [112, 112, 80, 60],
        [224, 224, 160, 120, 320, 240],
        TAKE.intrinsics.T.ravel().tolist(),
        {"matrix": [[224, 0, 160], [0, 224, 120], [0, 0, 1]], "size": [320, 240]},
    ],
)
def test_intrinsics_are_read_in_each_form(tmp_path, given):
    assert_lands(declare(tmp_path, {"intrinsics": given}))


def test_a_sheet_says_the_same(tmp_path):
    pose = np.linalg.inv(POSES @ OPENGL), {"role": "pose"}
    declare(tmp_path, pose=pose, sure=(np.ones(6), {}), ball=(TAKE.ball, {}))
    (tmp_path / "manifest.csv").write_text(SHEET)
    episode = only_episode(tmp_path / "manifest.csv")
    assert (episode.cameras[0].intrinsics, episode.metadata) == (LENS, {})
    assert_lands(episode)
    assert_lands(episode, "ball", TAKE.ball[:, None, :3, 3])
    assert read_signals(episode)["sure"].of == "hand"


def test_a_retargeted_robots_joints_lie_beside_the_hands(tmp_path):
    robot = {"robot_joints": (np.ones((6, 7)), {}), "ik_failed": (np.zeros(6), {})}
    episode = declare(tmp_path, hand_score=(np.ones((6, 25)), {"of": "hand"}), **robot)
    roles = [signal.role for signal in read_signals(episode).values()]
    assert roles == ["track", "pose", "confidence", "state", "ik_failure"]


def test_a_camera_whose_name_is_hidden_keeps_its_pose_and_tracks(tmp_path):
    hand = HAND, {"track": {"camera": "success"}}
    assert_lands(declare(tmp_path, {"name": "success"}, hand=hand))


def test_an_override_cannot_make_a_pose_of_nothing(tmp_path):
    with pytest.raises(BadInput, match="only a manifest can say"):
        override([declare(tmp_path)], {"hand": "pose"})


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"role": "confidence", "of": "hands"}, "no track 'hands'. Did you mean 'hand'"),
        ({"role": "pose", "of": "hand"}, "no camera 'hand'"),
        ({"of": "nothing"}, "no camera or track 'nothing'. The episode has head, hand"),
        ({"role": "pose"}, "'head' already has a pose"),
        ({"role": "state", "of": "hand"}, "goes with the role pose or confidence"),
        ({"role": "pose", "track": {"kind": "object"}}, "a track with is_pose"),
        ({"track": {"kind": "object", "skeleton": "mano"}}, "goes with the points of a hand"),
        ({"track": {"skeleton": "mediapip"}}, "mediapipe"),
        ({"track": {"is_pose": True, "units": "pixels"}}, "a pose has 3 dimensions"),
        ({"track": {"units": "camera", "dimensions": 2}}, "have 3 dimensions"),
        ({"track": {}, "axes": "opengl"}, "a track whose units are camera"),
        ({"track": {}, "transform": "world_to_camera"}, "goes with a camera's pose"),
        ({"track": {}, "quaternion": "wxyz"}, "goes with a pose"),
    ],
)
def test_fields_that_do_not_fit_are_refused(tmp_path, fields, message):
    with pytest.raises(BadInput, match=message):
        declare(tmp_path, more=(HAND, fields))


@pytest.mark.parametrize(
    ("name", "values", "fields", "message"),
    [
        ("hand", HAND, {"track": {"skeleton": "mano"}}, "25 points a row, but .* 21 or 16"),
        ("sure", np.ones((6, 21)), {"of": "hand"}, "21 confidences a row, but its track has 25"),
        ("sure", np.full(6, 90), {"of": "hand"}, "from 0 to 1"),
        ("pose", np.ones((6, 6)), {"role": "pose"}, "6 numbers a row, but a pose has"),
        ("pose", FORMS["xyzw"](POSES)[:, ::-1], {"role": "pose"}, "not a quaternion"),
        ("pose", TAKE.intrinsics @ POSES[:, :3], {"role": "pose"}, "no rotation"),
    ],
)
def test_numbers_that_do_not_fit_are_no_fault_of_the_recording(
    tmp_path, name, values, fields, message
):
    declare(tmp_path, **{name: (values, fields)})
    with pytest.raises(NotRead, match=message):
        read_signals(open_dataset(tmp_path).episodes[0])


def test_mano_reordered_as_manopth_does_is_mediapipe():
    order = [0, 13, 14, 15, 16, 1, 2, 3, 17, 4, 5, 6, 18, 10, 11, 12, 19, 7, 8, 9, 20]
    (mediapipe,), (mano, _) = SKELETONS["mediapipe"], SKELETONS["mano"]
    assert mediapipe.tips == [4, 8, 12, 16, 20]
    assert [(order[a], order[b]) for a, b in mediapipe.bones] == mano.bones
