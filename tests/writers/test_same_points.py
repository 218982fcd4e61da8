"""Whatever is cut from an egocentric episode, its hands land on the same pixels afterwards."""

import json

import numpy as np
import pytest

from batches.rework.making import make
from episodes.formats.frames import read_frames
from episodes.formats.roles import override
from episodes.formats.signals import read_signals
from episodes.writers.pieces import Piece
from tests.egocentric import FPS, manifest_entry, projected, take, write_egodex
from tests.formats.reading import only_episode

TAKE = take(seconds=1)


def converting_rig(root):
    """Its poses are OpenGL's view matrices at a third of the rate, and it has a second camera."""
    entry = manifest_entry(root, "take", TAKE)
    views = np.linalg.inv(TAKE.camera @ np.diag([1, -1, -1, 1]))
    np.save(root / "take/camera_pose.npy", views[::3])
    entry["signals"][-2] |= {"axes": "opengl", "transform": "world_to_camera", "fps": FPS / 3}
    entry["signals"][-1]["track"]["camera"] = "camera"
    entry["cameras"].append({"name": "side", "file": "take/head.mp4", "intrinsics": [9, 9, 1, 1]})
    (root / "keepset.json").write_text(json.dumps({"episodes": [entry]}))
    return root


@pytest.fixture(
    scope="module", params=[lambda root: write_egodex(root / "0", TAKE), converting_rig]
)
def source(request, tmp_path_factory):
    return only_episode(request.param(tmp_path_factory.mktemp("source")))


@pytest.mark.parametrize("seed", range(4))
def test_a_cut_keeps_each_frame_with_its_points_and_confidences(source, tmp_path, seed):
    random = np.random.default_rng(seed)
    start_s, end_s = random.uniform(0.1, 0.4), random.uniform(0.6, 0.9)
    late = 2 * (seed == 2)
    piece = Piece(
        source,
        span=(start_s, end_s),
        speed=2 if seed == 1 else 1,
        lags_s={"camera": late / FPS} if late else {},
        cameras={"camera": "side", "side": "camera"} if seed == 3 and source.cameras[1:] else {},
    )
    (made,) = make([piece if seed else Piece(source)], tmp_path / "out", name="a", original="b")
    rows = np.flatnonzero((not seed) | ((TAKE.times >= start_s) & (TAKE.times < end_s)))
    before, after = read_signals(source), read_signals(made)
    assert list(after) == list(before)
    for name, signal in before.items():
        assert (after[name].role, after[name].side) == (signal.role, signal.side)
        if signal.track:
            assert after[name].track.skeleton == signal.track.skeleton
            np.testing.assert_allclose(projected(made, name)[1], projected(source, name)[1][rows])
        elif signal.role == "confidence":
            assert after[name].of == signal.of
            np.testing.assert_array_equal(after[name].values, signal.values[rows])
    camera = next(one for one in made.cameras if one.name == after["camera_pose"].of)
    frames = list(read_frames(made, camera))
    np.testing.assert_allclose([f.time_s for f in frames], after["left_hand"].times, atol=0.002)
    first = frames[0].picture.to_ndarray(format="rgb24").astype(int)
    assert abs(TAKE.frames - first).mean(axis=(1, 2, 3)).argmin() == rows[0] + late


def test_a_confidence_whose_track_was_given_another_role_is_still_written(source, tmp_path):
    (changed,) = override([source], {"left_hand": "other"})
    (made,) = make([Piece(changed)], tmp_path / "out", name="a", original="b")
    assert read_signals(made)["left_hand_confidence"].role == "other"
