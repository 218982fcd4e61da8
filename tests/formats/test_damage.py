"""What real LeRobot recordings get wrong ends as a finding on the episodes that it touches."""

import numpy as np
import pyarrow.parquet as pq
import pytest

from checks.assess import assess
from checks.measure import measure
from episodes.formats import open_dataset
from episodes.formats.signals import read_signals
from tests.footage import CAMERA, Take, joints, scene, write_lerobot, write_video

STRUCTURE = {"missing_stream", "unreadable", "frame_count", "index_mismatch", "clock"}
VIDEO = f"videos/{CAMERA}"


def found(root):
    episodes = open_dataset(root).episodes
    return [{f.check for f in assess(measure(e)).findings} & STRUCTURE for e in episodes]


def window(start_s, end_s, **more):
    return {f"{VIDEO}/from_timestamp": start_s, f"{VIDEO}/to_timestamp": end_s} | more


def test_a_from_timestamp_that_has_drifted(tmp_path):
    write_lerobot(tmp_path, [Take(), Take(entry=window(3.04, 6.04))], version="v3.0")
    assert found(tmp_path) == [set(), {"index_mismatch"}]


def test_a_last_timestamp_that_rounds_past_the_video(tmp_path):
    write_lerobot(tmp_path, [Take(), Take(timestamps=np.arange(30) * 0.103)])
    assert found(tmp_path) == [set(), {"clock"}]


def test_an_episode_at_a_rollover_that_points_to_the_previous_video(tmp_path):
    write_lerobot(tmp_path, [Take(), Take(entry=window(0.0, 3.0))], version="v3.0")
    write_video(tmp_path / VIDEO / "chunk-000/file-000.mp4")
    write_video(tmp_path / VIDEO / "chunk-000/file-001.mp4", scene(first=30))
    assert found(tmp_path) == [set(), {"index_mismatch"}]


def test_an_episode_at_a_rollover_that_points_to_the_previous_rows(tmp_path):
    data = write_lerobot(tmp_path, version="v3.0") / "data/chunk-000"
    table = pq.read_table(data / "file-000.parquet")
    pq.write_table(table[:30], data / "file-000.parquet")
    pq.write_table(table[30:], data / "file-001.parquet")
    assert found(tmp_path) == [set(), {"index_mismatch"}]


@pytest.mark.parametrize(("start_s", "check"), [(5.0, "frame_count"), (60.0, "missing_stream")])
def test_a_merged_set_that_asks_for_a_time_beyond_its_video(tmp_path, start_s, check):
    write_lerobot(tmp_path, [Take(), Take(entry=window(start_s, start_s + 3))], version="v3.0")
    assert found(tmp_path) == [set(), {check}]


@pytest.mark.parametrize("version", ["v2.1", "v3.0"])
@pytest.mark.parametrize("frames", [33, 29])
def test_a_clip_that_runs_into_the_next_or_is_a_frame_short(tmp_path, version, frames):
    write_lerobot(tmp_path, [Take(frames=scene(frames)), Take()], version=version)
    assert found(tmp_path) == [{"frame_count"}, set()]


def test_an_interrupted_recording_with_no_footer_and_totals_ahead(tmp_path):
    takes = [Take(), Take(entry={"data/file_index": 1})]
    write_lerobot(tmp_path, takes, version="v3.0", info={"total_episodes": 3})
    whole = tmp_path / "data/chunk-000/file-000.parquet"
    whole.with_stem("file-001").write_bytes(whole.read_bytes()[:-200])
    pq.write_table(pq.read_table(whole)[:30], whole)
    assert found(tmp_path) == [set(), {"unreadable"}]
    assert [d.check for d in open_dataset(tmp_path).defects] == ["unreadable", "index_mismatch"]


@pytest.mark.parametrize("content", [None, "version https://git-lfs.github.com/spec/v1\n"])
def test_a_partial_download(tmp_path, content):
    video = write_lerobot(tmp_path) / f"videos/chunk-000/{CAMERA}/episode_000001.mp4"
    video.write_text(content) if content else video.unlink()
    assert found(tmp_path) == [set(), {"missing_stream"}]


def test_a_shared_file_is_opened_once_for_all_its_episodes_in_any_order(tmp_path, monkeypatch):
    takes = [Take(7, state=joints(7) + index) for index in range(12)]
    episodes = open_dataset(write_lerobot(tmp_path, takes, version="v3.0")).episodes
    opened, real = [], pq.ParquetFile
    monkeypatch.setattr(pq, "ParquetFile", lambda path, **k: opened.append(path) or real(path, **k))
    for index in [*range(12), 3, 11, 0]:
        values = read_signals(episodes[index])["observation.state"].values
        np.testing.assert_allclose(values, takes[index].state)
    assert len(opened) == 1
