import pytest

from episodes.formats import open_dataset, roles
from episodes.formats.roles.names import is_gripper, mount_of
from episodes.formats.signals import read_signals
from inputs.errors import BadInput
from tests import needs
from tests.footage import CAMERA, Take, write_lerobot

STATE = "observation.state"


@pytest.fixture(scope="module")
def episodes(tmp_path_factory):
    take = Take(3, columns={"ik_success": [True, False, True], "aperture": [0.0, 1.0, 2.0]})
    return open_dataset(write_lerobot(tmp_path_factory.mktemp("set"), [take])).episodes


@pytest.mark.parametrize(
    ("name", "role"),
    [
        ("observations/qpos", "state"),
        ("/leader/joint_states", "action"),
        ("action.joint_velocity", "action"),
        ("observation.joint_velocity", "other"),
        ("observation.target_position", "other"),
        ("observation.hand_keypoints", "other"),
        ("left_ik_failed", "ik_failure"),
        ("task_failed", "other"),
        ("annotation.human.action.task_description", "other"),
    ],
)
def test_a_signals_role_is_told_from_its_name(name, role):
    assert roles.role_of(name) == role


def test_grippers_and_fingers_are_told_from_the_hands_place():
    names = ["gripper.pos", "kLeftHandThumbRotation", "L_index_proximal", "panda_finger_joint1"]
    others = ["gripper_x", "hand_yaw", "frame_index", "wrist_roll", "thumb_tip_z"]
    assert list(filter(is_gripper, names + others)) == names


def test_a_mount_is_claimed_only_where_the_name_settles_it():
    names = ["robot0_eye_in_hand_image", "headCam", "exterior_image_1", "top"]
    assert list(map(mount_of, names)) == ["wrist", "head", "fixed", None]


def test_a_solvers_success_is_read_as_its_failures(episodes):
    signal = read_signals(episodes[0])["ik_success"]
    assert (signal.role, signal.values[:, 0].tolist()) == ("ik_failure", [0, 1, 0])


def test_overrides_reach_the_signals_and_the_description(episodes):
    said = {CAMERA: "Right wrist", "aperture": "gripper", f"{STATE}:wrist": "gripper"}
    (episode,) = roles.override(episodes, said | {f"{STATE}:0": "other"})
    signals = read_signals(episode)
    assert (signals[STATE].names, signals[STATE].grippers) == (["elbow", "wrist"], [1])
    assert (signals["aperture"].role, signals["aperture"].grippers) == ("state", [0])
    assert roles.describe(episode) == {
        CAMERA: "right wrist camera",
        STATE: "state (not checked: hip; gripper: wrist)",
        "action": "action",
        "ik_success": "IK failures",
        "aperture": "gripper state",
    }
    assert roles.describe(episodes[0])[STATE] == "state"


@pytest.mark.parametrize(
    ("target", "word", "cause"),
    [
        ("acton", "state", "Did you mean 'action'"),
        ("top", "fixed", f"Did you mean '{CAMERA}'"),
        ("action:elbo", "gripper", "Did you mean 'elbow'"),
        ("action", "wrist", "not a role for a signal"),
        (CAMERA, "fixd", "not a role for a camera. Did you mean 'fixed'"),
        (f"{CAMERA}:0", "other", "is a camera"),
    ],
)
def test_an_override_that_fits_nothing_is_refused(episodes, target, word, cause):
    with pytest.raises(BadInput, match=cause):
        roles.override(episodes, {target: word})


def test_every_finger_of_a_real_humanoid_is_a_gripper():
    episode = open_dataset(needs.data("lerobot-v21-g1")).episodes[0]
    assert read_signals(episode)[STATE].grippers == list(range(14, 26))
