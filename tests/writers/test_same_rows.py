"""Whatever in a LeRobot dataset points at a time, a camera or a task still points at the same."""

import json

import numpy as np
import pyarrow as pa
import pytest

from episodes.formats import open_dataset
from episodes.writers import lerobot
from episodes.writers.pieces import Piece
from tests.footage import CAMERA, Take, write_lerobot
from tests.writers.test_writing import rows

LENGTH = 30
SPOKEN = pa.list_(
    pa.struct(
        {
            "role": pa.string(),
            "content": pa.string(),
            "style": pa.string(),
            "timestamp": pa.float32(),
            "camera": pa.string(),
            "tool_calls": pa.list_(pa.json_()),
        }
    )
)
PLAIN = pa.list_(pa.struct([*list(SPOKEN.value_type)[:-1], ("tool_calls", pa.list_(pa.string()))]))


def language(*said, camera=None):
    entries = [
        {"role": "assistant", "content": text, "style": style, "timestamp": at, "camera": camera}
        for text, style, at in said
    ]
    return pa.array([entries] * LENGTH, PLAIN).cast(SPOKEN)


def written(tmp_path, take, **changes):
    [episode] = open_dataset(write_lerobot(tmp_path / "in", [take], version="v3.0")).episodes
    lerobot.write_lerobot([Piece(episode, **changes)], tmp_path / "out")
    return rows(tmp_path / "out")


def active(row):
    """What LeRobot's loader finds in force at a row: of each style, the latest that has begun."""
    begun = [one for one in row["language_persistent"] if one["timestamp"] <= row["timestamp"]]
    latest = {one["style"]: one["timestamp"] for one in sorted(begun, key=lambda e: e["timestamp"])}
    return {one["content"] for one in begun if one["timestamp"] == latest[one["style"]]}


def test_language_moves_with_a_trim(tmp_path):
    said = language(
        *((text, "subtask", at) for text, at in zip("abcd", (0, 0.5, 2, 2.8), strict=True))
    )
    table = written(tmp_path, Take(columns={"language_persistent": said}), span=(1, 2.5))
    [first, *_] = table["language_persistent"].to_pylist()
    assert [(one["content"], one["timestamp"]) for one in first] == [("b", 0), ("c", 1)]
    assert table.schema.field("language_persistent").type == SPOKEN


@pytest.mark.parametrize("seed", range(12))
def test_every_row_keeps_the_language_that_was_in_force_at_it(seed, tmp_path):
    rng = np.random.default_rng(seed)
    stamps = np.arange(LENGTH) / 10 + rng.choice([0, 1]) * (7 + rng.uniform(0, 0.03, LENGTH))
    times = rng.choice(stamps, 8).astype("float32") + rng.choice([0, 0.04], 8)
    said = language(*((str(n), rng.choice(["subtask", "plan"]), at) for n, at in enumerate(times)))
    start, end = int(rng.integers(0, 12)), int(rng.integers(18, LENGTH + 1))
    take = Take(timestamps=stamps, columns={"language_persistent": said})

    table = written(tmp_path, take, span=(start / 10, end / 10), speed=rng.choice([1, 2, 0.5]))

    before = rows(tmp_path / "in").to_pylist()[start:end]
    assert list(map(active, table.to_pylist())) == list(map(active, before))


def test_language_about_a_camera_follows_its_pictures_through_a_swap(tmp_path):
    take = Take(columns={"language_events": language(("where?", "vqa", 0), camera=CAMERA)})
    root = write_lerobot(tmp_path / "in", [take])
    [film] = root.rglob("*.mp4")
    (other := film.parent.with_name("wrist")).mkdir()
    (other / film.name).write_bytes(film.read_bytes())
    info = json.loads((root / "meta/info.json").read_text())
    info["features"]["wrist"] = info["features"][CAMERA] | {"info": {"video.codec": "h264"}}
    (root / "meta/info.json").write_text(json.dumps(info))
    [episode] = open_dataset(root).episodes

    swap = Piece(episode, cameras={CAMERA: "wrist", "wrist": CAMERA})
    lerobot.write_lerobot([swap], out := tmp_path / "out")

    assert rows(out)["language_events"][0].as_py()[0]["camera"] == "wrist"
    features = json.loads((out / "meta/info.json").read_text())["features"]
    assert features[CAMERA] == info["features"]["wrist"]


def test_the_marks_of_an_episodes_first_and_last_row_move_to_its_new_ends(tmp_path):
    numbers = np.arange(LENGTH)
    marks = {"is_first": numbers == 0, "next.done": numbers == LENGTH - 1}
    table = written(tmp_path, Take(columns=marks | {"next.success": numbers > 28}), span=(1, 2))
    found = [np.flatnonzero(table[name]).tolist() for name in (*marks, "next.success")]
    assert found == [[0], [9], []]


@pytest.mark.parametrize("version", ["v2.1", "v3.0"])
def test_an_episodes_lists_are_kept_and_their_stretches_move(version, tmp_path):
    entry = {
        "objects": ["cup", "tray"],
        "dense_subtask_names": ["reach", "grasp", "place"],
        "dense_subtask_start_times": [0.0, 0.8, 2.0],
        "dense_subtask_end_times": [0.8, 2.0, 3.0],
        "dense_subtask_start_frames": [0, 8, 20],
        "dense_subtask_end_frames": [7, 19, 29],
        "action_config": [
            {"start_frame": 0, "end_frame": 10, "action_text": "reach"},
            {"start_frame": 10, "end_frame": 30, "action_text": "place"},
        ],
    }
    root = write_lerobot(tmp_path / "in", [Take(entry=entry)], version=version)
    [episode] = open_dataset(root).episodes
    lerobot.write_lerobot([Piece(episode), Piece(episode, span=(1, 2.5))], out := tmp_path / "out")

    catalogue = lerobot.Origins().of(Piece(open_dataset(out).episodes[0])).catalogue
    whole, cut = (
        {key: one.fields.get(key) for key in entry} for one in catalogue.episodes.values()
    )
    assert whole == entry
    assert cut == {
        "objects": ["cup", "tray"],
        "dense_subtask_names": ["grasp", "place"],
        "dense_subtask_start_times": [0.0, 1.0],
        "dense_subtask_end_times": [1.0, 1.5],
        "dense_subtask_start_frames": [0, 10],
        "dense_subtask_end_frames": [9, 14],
        "action_config": [{"start_frame": 0, "end_frame": 15, "action_text": "place"}],
    }


def test_annotation_columns_name_the_same_texts_and_their_tables_come_along(tmp_path):
    column = "annotation.human.validity"
    takes = [Take(task="valid"), Take(task="Pour", columns={column: np.zeros(LENGTH, int)})]
    root = write_lerobot(tmp_path / "in", takes)
    modality = json.dumps({"annotation": {"human.validity": {}}})
    (root / "meta/modality.json").write_text(modality)

    lerobot.write_lerobot([Piece(open_dataset(root).episodes[1])], out := tmp_path / "out")

    lines = map(json.loads, (out / "meta/tasks.jsonl").read_text().splitlines())
    texts = {line["task_index"]: line["task"] for line in lines}
    assert [texts[rows(out)[name][0].as_py()] for name in ("task_index", column)] == [
        "Pour",
        "valid",
    ]
    assert (out / "meta/modality.json").read_text() == modality
