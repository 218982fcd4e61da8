import numpy as np
import pyarrow.parquet as pq
import pytest

from tests.checks.outcomes import assess_all, assess_take, blocked, flags, placed
from tests.footage import CAMERA, Take, joints, scene, write_lerobot, write_video

VIDEO = f"videos/chunk-000/{CAMERA}/episode_000001.mp4"
ROWS = "data/chunk-000/episode_000001.parquet"
LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"


def window(start_s, end_s):
    return {f"videos/{CAMERA}/from_timestamp": start_s, f"videos/{CAMERA}/to_timestamp": end_s}


@pytest.mark.parametrize("images", [False, True])
@pytest.mark.parametrize("version", ["v2.1", "v3.0"])
def test_a_sound_dataset_passes_every_check(tmp_path, version, images):
    for episode in assess_all(write_lerobot(tmp_path, version=version, images=images)):
        # Three seconds are too few to measure a lag.
        assert (episode.findings, blocked(episode) - {"camera_lag"}) == ([], set())
        assert (episode.duration_s, episode.playable) == (3.0, [CAMERA])


def test_checks_that_need_a_log_block_nothing_on_plain_video(tmp_path):
    (episode,) = assess_all(write_video(tmp_path / "a.mp4"))
    assert episode.findings == []
    assert {"frame_count", "missing_values"} <= {each.check for each in episode.not_assessed}
    assert blocked(episode) == set()


@pytest.mark.parametrize(("file", "gate"), [(VIDEO, "camera_black"), (ROWS, "missing_values")])
@pytest.mark.parametrize(
    ("damage", "check"),
    [
        (lambda path: path.unlink(), "missing_stream"),
        (lambda path: path.write_bytes(b""), "missing_stream"),
        (lambda path: path.write_bytes(LFS), "missing_stream"),
        (lambda path: path.write_bytes(path.read_bytes()[:900]), "unreadable"),
    ],
    ids=["absent", "empty", "pointer", "cut"],
)
def test_a_bad_file_touches_one_episode_and_is_named_only_in_private(
    tmp_path, file, gate, damage, check
):
    damage(write_lerobot(tmp_path) / file)
    sound, bad = assess_all(tmp_path)
    assert sound.findings == []
    assert [(finding.check, finding.file) for finding in bad.findings] == [(check, file)]
    assert {gate, "frame_count", "camera_frozen"} <= blocked(bad)
    public = bad.model_dump_json(exclude={"findings": {"__all__": {"file"}}})
    assert "000001" not in public
    assert tmp_path.name not in public


def test_a_shared_video_cut_short_spares_the_episodes_before_the_cut(tmp_path):
    video = next(write_lerobot(tmp_path, 4, version="v3.0").rglob("*.mp4"))
    video.write_bytes(video.read_bytes()[: video.stat().st_size * 2 // 3])
    first, *_, last = assess_all(tmp_path)
    assert (flags(first), flags(last)) == (set(), {"unreadable"})


@pytest.mark.parametrize(("frames", "start_s", "end_s"), [(29, 2.9, 3.0), (33, 3.0, 3.3)])
def test_a_video_shorter_or_longer_than_its_rows_is_flagged(tmp_path, frames, start_s, end_s):
    episode = assess_take(tmp_path, Take(30, frames=scene(frames)))
    assert placed(episode) == [("frame_count", "flag", start_s, end_s)]


@pytest.mark.parametrize(
    ("entry", "check"),
    [
        (window(0.0, 3.0), "index_mismatch"),
        (window(3.04, 6.04), "index_mismatch"),
        (window(3.0005, 6.0005), "index_mismatch"),
        (window(4.0, 7.0), "frame_count"),
        (window(90.0, 93.0), "missing_stream"),
        ({"length": 31}, "index_mismatch"),
    ],
    ids=[
        "another's frames",
        "drift",
        "beyond LeRobot's tolerance",
        "runs past the end",
        "beyond the end",
        "length",
    ],
)
def test_a_wrong_entry_is_flagged_on_its_own_episode(tmp_path, entry, check):
    episodes = assess_all(write_lerobot(tmp_path, [Take(), Take(entry=entry)], version="v3.0"))
    assert [flags(episode) for episode in episodes] == [set(), {check}]


def test_a_video_at_another_rate_than_declared_is_flagged(tmp_path):
    write_video(write_lerobot(tmp_path) / VIDEO, fps=15)
    assert flags(assess_all(tmp_path)[1]) == {"index_mismatch"}


def test_a_declared_column_that_is_absent_is_a_missing_stream(tmp_path):
    rows = write_lerobot(tmp_path) / ROWS
    pq.write_table(pq.read_table(rows).drop_columns("action"), rows)
    (finding,) = assess_all(tmp_path)[1].findings
    assert (finding.check, finding.level, finding.stream) == ("missing_stream", "flag", "action")


@pytest.mark.parametrize("hole", [[0, np.nan, 0], [0, np.inf, 0], [0, None, 0], [0], None])
def test_holes_in_a_signal_are_placed(tmp_path, hole):
    action = joints(30, ahead=1.5).tolist()
    action[10:13] = [hole] * 3
    episode = assess_take(tmp_path, Take(columns={"action": action}))
    assert placed(episode) == [("missing_values", "flag", 1.0, 1.3)]
    assert "elbow" in episode.findings[0].message


def test_an_instruction_is_missed_only_where_the_dataset_has_a_place_for_it(tmp_path):
    video = write_video(tmp_path / "a.mp4")
    assert flags(assess_all(video)[0]) == set()
    (tmp_path / "metadata.csv").write_text("file_name,task\na.mp4,\n")
    assert flags(assess_all(video)[0]) == {"instruction_missing"}
