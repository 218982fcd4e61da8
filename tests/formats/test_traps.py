import json
from types import SimpleNamespace

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from episodes.formats import open_dataset
from episodes.formats.frames import read_frames
from episodes.matching import match
from episodes.writers import lerobot
from episodes.writers.pieces import Piece
from tests.footage import Take, png, write_lerobot

RED_TOP = np.zeros((16, 16, 3), np.uint8)
RED_TOP[:8, :, 0] = 255


def first_picture(path):
    [episode] = open_dataset(path).episodes
    return next(read_frames(episode, episode.cameras[0])).picture.to_ndarray(format="rgb24")


def edit_info(root, change):
    info = json.loads((root / "meta/info.json").read_text())
    change(info)
    (root / "meta/info.json").write_text(json.dumps(info))


def add_column(root, name, dtype, values):
    [file] = root.glob("data/*/*.parquet")
    pq.write_table(pq.read_table(file).append_column(name, pa.array(values)), file)
    edit_info(root, lambda info: info["features"].update({name: {"dtype": dtype, "shape": [1]}}))


def captions(root):
    return [
        [(c.start_s, c.end_s, c.text) for c in one.captions] for one in open_dataset(root).episodes
    ]


@pytest.mark.parametrize("convention", ["opengl", "opencv", None])
def test_only_what_opengl_rendered_is_turned_over(tmp_path, convention):
    with h5py.File(tmp_path / "a.hdf5", "w") as file:
        stored = RED_TOP[::-1] if convention == "opengl" else RED_TOP
        file["data/demo_0/obs/agentview_rgb"] = [stored]
        if convention:
            file["data"].attrs["macros_image_convention"] = convention
    np.testing.assert_array_equal(first_picture(tmp_path), RED_TOP)


@pytest.mark.parametrize(("compress", "encoded"), [(True, True), (False, True), (True, False)])
def test_only_what_mobile_aloha_encoded_has_its_colours_exchanged(tmp_path, compress, encoded):
    stored = np.ascontiguousarray(RED_TOP[..., ::-1]) if compress and encoded else RED_TOP
    with h5py.File(tmp_path / "a.hdf5", "w") as file:
        file.attrs["compress"] = compress
        row = np.frombuffer(png(stored), np.uint8) if encoded else stored
        file["observations/images/cam_high"] = [row]
    np.testing.assert_array_equal(first_picture(tmp_path), RED_TOP)


def test_a_depth_flag_counts_beside_other_details(tmp_path):
    write_lerobot(tmp_path, [Take(4)])
    key = open_dataset(tmp_path).episodes[0].cameras[0].name
    said = {"info": {"video.fps": 10}, "video_info": {"video.is_depth_map": True}}
    edit_info(tmp_path, lambda info: info["features"][key].update(said))
    assert open_dataset(tmp_path).episodes[0].cameras[0].is_depth


def test_subtask_indices_become_captions(tmp_path):
    write_lerobot(tmp_path, [Take(4), Take(4)], version="v3.0")
    add_column(tmp_path, "subtask_index", "int64", [0, 0, 1, 1, 1, -1, 0, 0])
    table = pa.table({"subtask_index": [0, 1], "__index_level_0__": ["reach", "grasp"]})
    pq.write_table(table, tmp_path / "meta/subtasks.parquet")
    assert captions(tmp_path) == [
        [(0, 0.2, "reach"), (0.2, 0.4, "grasp")],
        [(0, 0.1, "grasp"), (0.2, 0.4, "reach")],
    ]


def test_a_spoken_subtask_lasts_until_the_next(tmp_path):
    write_lerobot(tmp_path, [Take(6)], version="v3.0")
    said = [("subtask", "grasp", 0.3), ("plan", "do it all", 0.1), ("subtask", "reach", 0.0)]
    rows = [dict(zip(("style", "content", "timestamp"), one, strict=True)) for one in said]
    add_column(tmp_path, "language_persistent", "language", [rows] * 6)
    assert captions(tmp_path) == [[(0, 0.3, "reach"), (0.3, 0.6, "grasp")]]


def test_groot_is_read_by_its_modalities(tmp_path):
    write_lerobot(tmp_path, [Take(4), Take(4)])
    [camera] = open_dataset(tmp_path).episodes[0].cameras
    width = len(pq.read_table(next(tmp_path.glob("data/*/*")))["action"][0])

    def spoil(info):
        info["data_path"] = "data/chunk-{episode_index:03d}/episode_{episode_index:06d}.parquet"
        info["features"]["observation.images.spare"] = {"dtype": "video"}
        info["features"]["action"]["names"] = [f"motor_{n}" for n in range(width)]

    edit_info(tmp_path, spoil)
    modality = {
        "action": {"arm": {"start": 0, "end": 2}, "hand": {"start": 2, "end": 3}},
        "video": {"ego": {"original_key": camera.name}},
        "annotation": {"human.validity": {}},
    }
    (tmp_path / "meta/modality.json").write_text(json.dumps(modality))
    entries = [{"episode_index": n, "tasks": ["pick", "invalid"], "length": 4} for n in range(2)]
    (tmp_path / "meta/episodes.jsonl").write_text("\n".join(map(json.dumps, entries)))
    dataset = open_dataset(tmp_path)
    last = dataset.episodes[1]
    [action] = [column for column in last.logs[0].columns if column.name == "action"]
    assert action.channels[:3] == ["arm_0", "arm_1", "hand"]
    assert (last.instruction, last.not_read, len(last.cameras)) == ("pick", "", 1)
    assert all((tmp_path / part.path).exists() for part in last.parts())
    assert [defect.level for defect in dataset.defects] == ["note", "note"]
    out = tmp_path.with_name("groot export")
    lerobot.write_lerobot([Piece(last)], out)
    assert "observation.images.spare" not in (out / "meta/info.json").read_text()


CAPTION = [{"start_s": 0, "end_s": 1, "text": "reach"}]
VALID = {"annotation.human.validity": "valid"}


@pytest.mark.parametrize(
    ("kind", "old", "new", "is_same"),
    [
        ("rows", {}, {"captions": CAPTION}, True),
        ("rows", {"instruction": "pick; valid"}, {"metadata": VALID}, True),
        ("rows", {"instruction": "place; valid"}, {"metadata": VALID}, False),
        ("rows", {"captions": CAPTION}, {"captions": [CAPTION[0] | {"text": "lift"}]}, False),
        ("samples", {}, {"captions": CAPTION}, False),
    ],
)
def test_an_episode_stays_itself_when_more_of_it_is_read(kind, old, new, is_same):
    def stored(said):
        description = {"instruction": "pick", "logs": [{"source": {"kind": kind}}]} | said
        same = {"name": "a", "content": "c", "pk": 1, "replaced": False, "erasure_id": None}
        return SimpleNamespace(description=description, **same)

    assert (match([stored(new)], [stored(old)]) != [None]) == is_same
