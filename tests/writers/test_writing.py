import json
import subprocess
import sys

import numpy as np
import pyarrow.parquet as pq
import pytest

from checks.batch import examine
from checks.dataset import dataset_defects
from episodes.formats import open_dataset
from episodes.formats.episode import Caption
from episodes.formats.frames import read_frames
from episodes.formats.signals import read_signals
from episodes.writers import lerobot
from episodes.writers.clips import write_clips
from episodes.writers.lerobot import stats
from episodes.writers.pieces import Piece
from inputs.errors import BadInput
from tests import needs
from tests.footage import Take, joints, number_of, scene, write_lerobot, write_video

LAYOUTS = [{"version": "v2.1"}, {"version": "v3.0"}, {"version": "v3.0", "images": True}]
WRITERS = [lerobot.write_lerobot, write_clips]


def takes():
    return [
        Take(
            n, task=f"Task {n}", columns={"torque": np.arange(n, dtype=np.int16)}, entry={"rig": n}
        )
        for n in (24, 17, 20)
    ]


def numbers(episode, camera=0):
    return [number_of(frame.picture) for frame in read_frames(episode, episode.cameras[camera])]


def state(episode):
    return read_signals(episode)["observation.state"].values


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def rows(folder):
    return pq.read_table(sorted(folder.glob("data/*/*.parquet")))


def faults(folder):
    dataset = open_dataset(folder)
    found = [f for episode in dataset.episodes for f in examine(episode).assessment.findings]
    structural = ("index_mismatch", "frame_count", "unreadable", "missing_stream")
    return [
        *dataset_defects(dataset),
        *(finding for finding in found if finding.check in structural),
    ]


@pytest.fixture
def source(request, tmp_path):
    layout = getattr(request, "param", {})
    return open_dataset(write_lerobot(tmp_path / "source", takes(), **layout)).episodes


@pytest.mark.parametrize("version", ["v2.1", "v3.0"])
def test_a_video_a_frame_short_or_long_is_cut_with_its_rows_to_what_both_have(tmp_path, version):
    uneven = [Take(12, frames=scene(count)) for count in (11, 13, 12)]
    source = open_dataset(write_lerobot(tmp_path / "source", uneven, version=version)).episodes
    written = lerobot.write_lerobot([Piece(one) for one in source], tmp_path / "out")
    assert [one.frames for one in written] == [11, 12, 12]
    assert faults(tmp_path / "out") == []


@pytest.mark.parametrize("write", WRITERS)
@pytest.mark.parametrize("source", LAYOUTS, indirect=True)
def test_what_is_kept_has_its_own_frames_rows_and_task_and_no_others(source, write, tmp_path):
    before, out = contents(tmp_path / "source"), tmp_path / "out"
    pieces = [Piece(source[2]), Piece(source[0], span=(0.5, 1.7), instruction="=Trimmed")]
    assert [one.frames for one in write(pieces, out)] == [20, 12]

    by_task = {episode.instruction: episode for episode in open_dataset(out).episodes}
    whole, trimmed = by_task["Task 20"], by_task["=Trimmed"]
    assert (numbers(whole), numbers(trimmed)) == (list(range(41, 61)), list(range(5, 17)))
    np.testing.assert_array_equal(state(trimmed), joints(24)[5:17])
    assert whole.metadata["rig"] == "20"
    assert faults(out) == []
    assert contents(tmp_path / "source") == before


@pytest.mark.parametrize("source", LAYOUTS[:2], indirect=True)
def test_a_dataset_is_renumbered_and_keeps_unknown_columns(source, tmp_path):
    lerobot.write_lerobot([Piece(source[2]), Piece(source[0])], out := tmp_path / "out")
    table, info = rows(out), json.loads((out / "meta/info.json").read_text())
    assert table["index"].to_pylist() == list(range(44))
    assert table["episode_index"].to_pylist() == table["task_index"].to_pylist()
    assert table.schema.types == rows(tmp_path / "source").schema.types
    assert (info["total_frames"], info["splits"]) == (44, {"train": "0:2"})
    action = json.loads((out / "meta/stats.json").read_text())["action"]
    both = np.concatenate([joints(20, ahead=1.5), joints(24, ahead=1.5)])
    np.testing.assert_allclose(action["std"], both.std(0))
    np.testing.assert_allclose(action["q90"], np.quantile(both, 0.9, axis=0))


def test_an_untouched_v2_video_is_copied_byte_for_byte(source, tmp_path):
    lerobot.write_lerobot([Piece(source[1])], tmp_path / "out")
    [copy] = (tmp_path / "out").rglob("*.mp4")
    assert copy.read_bytes() == (source[1].root / source[1].cameras[0].source.path).read_bytes()


@pytest.mark.parametrize("write", WRITERS)
@pytest.mark.parametrize(("lag_s", "first_frame", "first_row"), [(0.3, 3, 0), (-0.2, 0, 2)])
def test_a_lag_is_taken_out(source, write, lag_s, first_frame, first_row, tmp_path):
    write([Piece(source[0], lags_s={source[0].cameras[0].name: lag_s})], tmp_path / "out")
    [episode] = open_dataset(tmp_path / "out").episodes
    count = 24 - first_frame - first_row
    assert numbers(episode) == list(range(first_frame, first_frame + count))
    np.testing.assert_array_equal(state(episode), joints(24)[first_row : first_row + count])


def test_masks_survive_a_second_writing_beside_an_untouched_episode(source, tmp_path):
    lerobot.write_lerobot([Piece(source[0], span=(0.4, 2), masks=((1, 1.3),))], tmp_path / "fixed")
    [fixed] = open_dataset(tmp_path / "fixed").episodes
    lerobot.write_lerobot([Piece(source[1]), Piece(fixed, span=(0.2, 9))], tmp_path / "out")
    assert np.flatnonzero(rows(tmp_path / "out")["keepset.skip"]).tolist() == [21, 22, 23]


def test_an_uneven_clock_is_evened_for_the_loader_and_kept_beside(tmp_path):
    stamps = np.arange(20) / 10 + np.random.default_rng(0).uniform(0, 0.03, 20)
    [episode] = open_dataset(write_lerobot(tmp_path / "a", [Take(20, timestamps=stamps)])).episodes
    lerobot.write_lerobot([Piece(episode)], tmp_path / "out")
    table = rows(tmp_path / "out")
    np.testing.assert_allclose(table["timestamp"], np.arange(20) / 10, atol=1e-6)
    np.testing.assert_allclose(table["keepset.source_timestamp"], stamps, atol=1e-6)


def test_clips_swap_cameras_move_captions_and_slow_down(tmp_path):
    for name, first in (("a", 0), ("b", 100)):
        write_video(tmp_path / f"in/{name}.mp4", scene(20, first=first))
    cameras = [{"name": n, "file": f"{n}.mp4", "mount": "wrist"} for n in "ab"]
    entry = {"name": "take", "cameras": cameras}
    (tmp_path / "in/keepset.json").write_text(json.dumps({"episodes": [entry]}))
    [episode] = open_dataset(tmp_path / "in").episodes
    captions = (Caption(start_s=0, end_s=0.4, text="gone"), Caption(start_s=0, end_s=1, text="x"))
    piece = Piece(episode, (0.5, 2), cameras={"a": "b", "b": "a"}, captions=captions, speed=2)
    write_clips([piece], tmp_path / "out")

    [made] = open_dataset(tmp_path / "out").episodes
    assert (numbers(made, 0)[0], numbers(made, 1)[0], made.cameras[0].mount) == (105, 5, "wrist")
    assert made.captions == [Caption(start_s=0, end_s=1, text="x")]
    assert [frame.time_s for frame in read_frames(made, made.cameras[0])][-1] == pytest.approx(2.8)


@pytest.mark.parametrize("name", ["droid-three-cameras", "lerobot-v30-cr5", "lerobot-v21-g1"])
def test_real_episodes_come_back_with_their_signals_and_pictures(name, tmp_path):
    episode = open_dataset(needs.data(name)).episodes[1]
    is_lerobot = name.startswith("lerobot")
    WRITERS[not is_lerobot]([Piece(episode, span=(0, 2))], tmp_path / "out")
    [made] = open_dataset(tmp_path / "out").episodes
    for key, signal in read_signals(episode).items():
        kept = read_signals(made)[key].values
        np.testing.assert_array_equal(kept, signal.values[: len(kept)])
    first, copy = (next(read_frames(one, one.cameras[0])).picture for one in (episode, made))
    assert (
        np.abs(first.to_ndarray(format="gray") - copy.to_ndarray(format="gray").astype(int)).mean()
        < 1
    )
    assert faults(tmp_path / "out") == []


def test_what_cannot_be_written_says_why_and_leaves_nothing(source, tmp_path):
    [video] = open_dataset(write_video(tmp_path / "plain/a.mp4")).episodes
    for pieces, destination, message in [
        ([Piece(source[0]), Piece(video)], "out", "a has no rows"),
        ([Piece(source[0]), Piece(source[1], speed=2)], "out", "10 and 5 fps"),
        ([Piece(source[0]), Piece(source[1], span=(50, 60))], "out", "No row is left"),
        ([Piece(source[0])], "source/out", "inside the source"),
        ([Piece(source[0])], "plain", "not empty"),
    ]:
        with pytest.raises(BadInput, match=message):
            lerobot.write_lerobot(pieces, tmp_path / destination)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["plain", "source"]


KILLED = """
import os, sys
from pathlib import Path
from episodes.formats import open_dataset
from episodes.writers.lerobot import layout, write_lerobot
from episodes.writers.pieces import Piece
layout.V2Layout.finish = lambda self: os.kill(os.getpid(), 9)
write_lerobot([Piece(e) for e in open_dataset(Path("source")).episodes], Path("out"))
"""


def test_a_killed_writing_leaves_no_dataset_and_the_next_clears_its_draft(source, tmp_path):
    assert subprocess.run([sys.executable, "-c", KILLED], cwd=tmp_path).returncode == -9
    assert not (tmp_path / "out").exists()
    lerobot.write_lerobot([Piece(source[0])], tmp_path / "out")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "source"]
    assert len(list((tmp_path / "out").rglob("*.mp4"))) == 1


def test_statistics_of_many_rows_stay_exact_and_their_quantiles_close(monkeypatch):
    monkeypatch.setattr(stats, "MOST_KEPT", 4000)
    values, gathered = np.random.default_rng(0).normal(1e6, 1, (30_000, 2)), stats.Stats([2])
    for part in np.array_split(values, 77):
        gathered.add(part, len(part))
    found = gathered.as_json()
    np.testing.assert_allclose(found["std"], values.std(0), rtol=1e-6)
    np.testing.assert_allclose(found["q50"], np.median(values, axis=0), atol=0.15, rtol=0)
