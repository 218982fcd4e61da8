"""Opt in by naming, in KEEPSET_TEST_LEROBOT_PYTHON, a Python that has lerobot."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from episodes.formats import open_dataset
from episodes.formats.frames import read_frames
from episodes.formats.signals import read_signals
from episodes.writers.lerobot import write_lerobot
from episodes.writers.pieces import Piece
from tests import needs
from tests.writers.test_writing import faults

PYTHON = os.environ.get("KEEPSET_TEST_LEROBOT_PYTHON")
pytestmark = pytest.mark.skipif(not PYTHON, reason="opt-in: set KEEPSET_TEST_LEROBOT_PYTHON")


def official(script, *arguments, home):
    subprocess.run(
        [PYTHON, Path(__file__).with_name(script), *arguments],
        env={"HF_HUB_OFFLINE": "1", "HOME": str(home)},
        check=True,
    )


@pytest.mark.parametrize("name", ["lerobot-v30-cr5", "lerobot-v21-cr5"])
def test_the_official_loader_returns_the_sources_pictures_rows_and_tasks(name, tmp_path):
    episodes = open_dataset(needs.data(name)).episodes
    # The cut falls between keyframes, so its first frame is encoded again.
    cut = Piece(episodes[0], span=(1.1, 3), masks=((2, 2.5),), instruction="Trimmed")
    pieces, kept = [Piece(episodes[3]), cut, Piece(episodes[1])], [slice(None), slice(11, 30)] * 2
    write_lerobot(pieces, tmp_path / "out")
    (tmp_path / "out/keepset").mkdir()
    (tmp_path / "out/keepset/map.jsonl").write_text("{}")
    assert faults(tmp_path / "out") == []
    official("official.py", tmp_path / "out", tmp_path / "got.npz", home=tmp_path)

    loaded = dict(np.load(tmp_path / "got.npz"))
    assert loaded["keepset.skip"].sum() == 5
    for index, (piece, rows) in enumerate(zip(pieces, kept, strict=False)):
        source, own = piece.source, loaded["episode_index"] == index
        for key, signal in read_signals(source).items():
            np.testing.assert_array_equal(loaded[key][own], signal.values[rows].astype("float32"))
        [task] = set(loaded["task"][own])
        assert task == piece.instruction or task.strip(" .") == source.instruction.strip(" .")
        [camera] = source.cameras
        frames = (
            f.picture.to_ndarray(format="rgb24")[::8, ::8] for f in read_frames(source, camera)
        )
        errors = np.abs(
            loaded[camera.name][own].transpose(0, 2, 3, 1) - np.array(list(frames))[rows]
        )
        assert errors.max() == 0


@pytest.mark.parametrize("codec", ["libsvtav1", "h264", "hevc"])
def test_the_official_merge_joins_what_is_written_to_what_lerobot_recorded(codec, tmp_path):
    source, out, saved = tmp_path / "source", tmp_path / "out", tmp_path / "merged.npz"
    official("official_merge.py", "record", source, codec, home=tmp_path)
    first, second = open_dataset(source).episodes
    metadata = {"keepset_verdict": "keep"}
    write_lerobot([Piece(first, span=(0.1, 0.8), metadata=metadata), Piece(second)], out)

    official("official_merge.py", "merge", saved, out, source, out, home=tmp_path)

    loaded, ours = np.load(saved), [*range(1, 8), *range(11, 22)]
    frames = loaded["action"].ravel().astype(int)
    assert frames.tolist() == [*ours, *range(22), *ours]
    recorded = frames + len(ours)
    np.testing.assert_array_equal(loaded["range"], loaded["range"][recorded])
    errors = np.abs(loaded["colour"] - loaded["colour"][recorded]).mean((1, 2, 3)) * 255
    assert errors.max() <= (0 if codec == "libsvtav1" else 2)
    ours, theirs = (json.loads((one / "meta/stats.json").read_text()) for one in (out, source))
    np.testing.assert_allclose(ours["range"]["mean"], theirs["range"]["mean"], rtol=0.01)
