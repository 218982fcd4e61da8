import json

import h5py
import numpy as np
import pytest

from episodes.formats import Episode, NotRead, Unreadable, open_dataset, roles
from episodes.formats.clips import write_clip
from episodes.formats.duration import declared_duration_s
from episodes.formats.signals import read_log, read_signals
from inputs.errors import BadInput
from tests.footage import scene
from tests.formats.reading import jpeg, numbers, only_episode

WRIST = "observations/images/cam_left_wrist"


def ragged():
    return np.array([np.frombuffer(jpeg(pixels), np.uint8) for pixels in scene(5)], dtype=object)


PICTURES = {
    "raw": lambda: {"data": scene(5), "chunks": (2, 64, 96, 3), "compression": "gzip"},
    "channels first": lambda: {"data": scene(5).transpose(0, 3, 1, 2) / 255},
    "padded": lambda: {"data": [np.pad(row, (0, 9000 - len(row))) for row in ragged()]},
    "ragged": lambda: {"data": ragged(), "dtype": h5py.vlen_dtype(np.uint8)},
    "strings": lambda: {"data": np.array([row.tobytes() for row in ragged()])},
}


def write_aloha(path, pictures="raw"):
    with h5py.File(path, "w") as file:
        for key in ("observations/qpos", "observations/qvel", "action"):
            file[key] = np.arange(70.0).reshape(5, 14)
        file["compress_len"] = np.ones((1, 5))
        file.create_dataset(WRIST, **PICTURES[pictures]())
    return path


@pytest.mark.parametrize("pictures", PICTURES)
def test_an_aloha_file_is_an_episode(tmp_path, pictures):
    episode = only_episode(write_aloha(tmp_path / "episode_3.hdf5", pictures))
    assert (episode.name, numbers(episode)) == ("episode_3", [0, 1, 2, 3, 4])
    assert roles.describe(episode) == {
        WRIST: "left wrist camera",
        "action": "action (gripper: left_gripper, right_gripper)",
        "observations/qpos": "state (gripper: left_gripper, right_gripper)",
        "observations/qvel": "not checked",
    }
    assert (episode.metadata, declared_duration_s(episode)) == ({"assumed_fps": "50"}, 0.1)
    assert write_clip(episode, episode.cameras[0], tmp_path / "clip.mp4")[-1] == 0.08
    assert Episode.model_validate_json(episode.model_dump_json()) == episode


def test_a_recorded_clock_gives_the_rate(tmp_path):
    with h5py.File(write_aloha(tmp_path / "a.h5"), "a") as file:
        file["timestamp"] = 1_700_000_000_000 + 40 * np.arange(5)
        file["language_instruction"] = "Pour"
    episode = only_episode(tmp_path)
    assert (episode.fps, episode.instruction) == (25, "Pour")
    assert read_log(episode, episode.logs[0]).stamps[-1] == pytest.approx(0.16)


def test_each_robomimic_demo_is_an_episode_without_its_outcome(tmp_path):
    with h5py.File(tmp_path / "lift.hdf5", "w") as file:
        data = file.create_group("data")
        data.attrs["env_args"] = json.dumps({"env_kwargs": {"control_freq": 10}})
        for index in (2, 10):
            demo = data.create_group(f"demo_{index}")
            demo.attrs["ep_meta"] = json.dumps({"lang": f"Lift {index}"})
            for key in ("actions", "rewards", "dones", "states", "obs/robot0_gripper_qpos"):
                demo[key] = np.full((3, 2), index)
            for key in ("obs/agentview_image", "next_obs/agentview_image"):
                demo[key] = scene(3, first=index)
    first, second = open_dataset(tmp_path).episodes
    assert (first.name, second.instruction, second.fps) == ("lift/demo_2", "Lift 10", 10)
    assert (len(second.cameras), numbers(second)) == (1, [10, 11, 12])
    assert {name: (s.role, s.grippers) for name, s in read_signals(second).items()} == {
        "actions": ("action", None),
        "obs/robot0_gripper_qpos": ("state", [0, 1]),
    }
    assert [part.rows for part in first.parts() + second.parts()] == [(0, 3), (3, 6)]


@pytest.mark.parametrize("way", ["link", "soft link", "raw file", "virtual"])
def test_nothing_is_read_from_another_file(tmp_path, way):
    other = str(write_aloha(tmp_path / "private.hdf5"))
    before = only_episode(path := write_aloha(tmp_path / "a.hdf5"))
    with h5py.File(path, "a") as file:
        del file["action"]
        if way == "link":
            file["action"] = h5py.ExternalLink(other, "action")
        elif way == "soft link":
            file["door"] = h5py.ExternalLink(other, "/")
            file["action"] = h5py.SoftLink("/door/action")
        elif way == "raw file":
            file.create_dataset("action", (5, 14), "u1", external=[(other, 0, 70)])
        else:
            layout = h5py.VirtualLayout((5, 14), "f8")
            layout[:] = h5py.VirtualSource(other, "action", (5, 14))
            file.create_virtual_dataset("action", layout)
    episode = only_episode(path)
    assert "action" not in read_signals(episode)
    assert episode.not_read.startswith("The array action")
    with pytest.raises(NotRead, match="not followed"):
        read_log(before, before.logs[0])


def test_a_file_cut_short_spares_the_others(tmp_path):
    (tmp_path / "b.hdf5").write_bytes(write_aloha(tmp_path / "a.hdf5").read_bytes()[:3000])
    sound, broken = open_dataset(tmp_path).episodes
    assert "action" in read_signals(sound)
    with pytest.raises(Unreadable, match="cut short"):
        read_log(broken, broken.logs[0])


def test_a_file_without_an_episode_says_what_it_holds(tmp_path):
    with h5py.File(tmp_path / "model.h5", "w") as file:
        file["dense/kernel"] = np.ones((4, 3))
    with pytest.raises(BadInput, match=r"holds dense/kernel \(4, 3\)"):
        open_dataset(tmp_path)


def test_a_camera_named_for_an_outcome_is_kept_under_a_number(tmp_path):
    with h5py.File(tmp_path / "a.hdf5", "w") as file:
        file["observations/images/success_cam"] = np.zeros((5, 64, 64, 3), np.uint8)
    [episode] = open_dataset(tmp_path).episodes
    assert [camera.name for camera in episode.cameras] == ["camera 1"]
