"""What the metadata that a trainer trusts says, beside the rows."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from batches.submissions.reading import describe
from checks.dataset import dataset_defects
from episodes.formats import open_dataset
from episodes.formats.moments import Moments
from episodes.formats.screening import common_faults
from keepset.request import Request
from tests.checks.test_command import check
from tests.footage import CAMERA, Take, joints, scene, write_lerobot, write_video
from tests.formats.logs import recording

STATE = "observation.state"
ACTION = joints(30, ahead=1.5)
STATES = [joints(30), 0.5 * joints(30) + 1, joints(30)[::-1]]
LISTING, ROWS = "meta/episodes/chunk-000/file-000.parquet", "data/chunk-000/file-000.parquet"
SOURCES = ["v2.0", "v2.1", "v3.0", "v3.0 columns"]


def stats_of(values, **changes):
    found = {key: getattr(values, key)(axis=0) for key in ("min", "max", "mean", "std")}
    found = found | {"count": [len(values)]} | changes
    return {key: np.asarray(value).tolist() for key, value in found.items() if value is not None}


def write(root, version="v3.0", states=STATES, **options):
    takes = [Take(frames=scene(1), state=state) for state in states]
    return write_lerobot(root, takes, version=version, **options)


def with_stats(root, source, of=stats_of, states=STATES, **more):
    """A dataset whose state has the statistics that `of` gives for some rows."""
    write(root, source[:4], states)

    def columns(state):
        return {STATE: of(state), "action": stats_of(np.resize(ACTION, state.shape))} | more

    if source == "v2.1":
        lines = ({"episode_index": i, "stats": columns(one)} for i, one in enumerate(states))
        (root / "meta/episodes_stats.jsonl").write_text("\n".join(map(json.dumps, lines)))
    elif source == "v3.0 columns":
        flat = [
            {
                f"stats/{name}/{key}": v
                for name, own in columns(one).items()
                for key, v in own.items()
            }
            for one in states
        ]
        edit(root / LISTING, lambda rows: [a | b for a, b in zip(rows, flat, strict=True)])
    else:
        (root / "meta/stats.json").write_text(json.dumps(columns(np.vstack(states))))
    return root


def edit(path, change):
    pq.write_table(pa.Table.from_pylist(change(pq.read_table(path).to_pylist())), path)


def said(root):
    return [(one.check, one.level, one.stream) for one in dataset_defects(open_dataset(root))]


def blamed(root):
    return [bool(episode.defects) for episode in open_dataset(root).episodes]


@pytest.mark.parametrize("source", SOURCES)
def test_right_statistics_pass_even_in_float32(tmp_path, source):
    states = [np.column_stack([one[:, :2], 2048 + one[:, 2] / 100]) for one in STATES]
    assert said(with_stats(tmp_path, source, lambda v: stats_of(np.float32(v)), states)) == []


@pytest.mark.parametrize(
    ("source", "of", "words"),
    [
        *((source, lambda v: stats_of(np.degrees(v)), "too narrow") for source in SOURCES),
        ("v3.0", lambda v: stats_of(np.add(v, [0, 1, 0])), "elbow of observation.state is off"),
        ("v2.1", lambda v: stats_of(v, std=[1, np.nan, 1]), "not all finite"),
        ("v3.0", lambda v: stats_of(v, std=[1, -1, 1]), "negative"),
        ("v3.0 columns", lambda v: stats_of(v[:, :2]), "shape"),
    ],
)
def test_harmful_statistics_are_flagged_on_the_dataset_alone(tmp_path, source, of, words):
    dataset = open_dataset(with_stats(tmp_path, source, of))
    [found] = dataset_defects(dataset)
    assert (found.check, found.level, found.stream) == ("stale_stats", "flag", STATE)
    assert words in found.message
    assert not any(episode.defects for episode in dataset.episodes)


def test_check_run_and_the_upload_page_all_report_it(tmp_path, monkeypatch):
    with_stats(tmp_path, "v3.0", lambda v: stats_of(np.degrees(v)))
    [found] = Request.read(tmp_path).defects
    assert describe(open_dataset(tmp_path), None).notes == [f"meta/stats.json: {found.message}"]
    monkeypatch.delattr("checks.dataset.read_log")
    findings = json.loads(check(tmp_path, "--json").stdout)["findings"]
    assert [one["message"] for one in findings if one["check"] == "stale_stats"] == [found.message]


def test_a_video_that_lies_in_a_dataset_is_checked_without_it(tmp_path):
    with_stats(tmp_path, "v3.0", lambda v: stats_of(np.degrees(v)))
    assert said(write_video(tmp_path / "a.mp4", scene(1))) == []


def test_statistics_are_no_part_of_what_is_stored_of_an_episode(tmp_path):
    before = open_dataset(with_stats(tmp_path, "v3.0 columns")).episodes
    edit(tmp_path / LISTING, lambda rows: [r | {f"stats/{STATE}/std": [0] * 3} for r in rows])
    assert said(tmp_path) == [("stale_stats", "flag", STATE)]
    assert open_dataset(tmp_path).episodes == before


def test_a_std_of_zero_is_a_fault_only_where_the_channel_varies(tmp_path):
    resting = [one * [1, 1, 0] + 0.3 for one in STATES]
    assert said(with_stats(tmp_path / "a", "v3.0", states=resting)) == []
    with_stats(tmp_path / "b", "v3.0", lambda v: stats_of(v, std=v.std(axis=0) * [1, 1, 0]))
    [found] = dataset_defects(open_dataset(tmp_path / "b"))
    assert (found.level, "wrist of observation.state varies" in found.message) == ("flag", True)


@pytest.mark.parametrize(
    ("of", "level"),
    [
        (lambda v: stats_of(v[::8]), "note"),
        (lambda v: stats_of(np.vstack([v, 3 * v + 2])), "note"),
        (lambda v: stats_of(np.vstack([v, 3 * v + 2]), count=None), "note"),
        (lambda v: stats_of(np.vstack([v, 3 * v + 2]), count=[len(v)]), "flag"),
        (lambda v: stats_of(np.degrees(np.vstack([v, v]))), "flag"),
        (lambda v: stats_of(v[:5]), "flag"),
        (lambda v: stats_of(v, std=None), "note"),
    ],
    ids=["sampled", "excerpt", "uncounted", "no excerpt", "unit", "from before", "incomplete"],
)
def test_statistics_of_other_rows_are_judged_by_their_harm(tmp_path, of, level):
    assert said(with_stats(tmp_path, "v3.0", of)) == [("stale_stats", level, STATE)]


def test_episodes_with_each_others_statistics_are_noted_since_the_sum_is_right(tmp_path):
    others = iter(STATES[1:] + STATES[:1])
    with_stats(tmp_path, "v2.1", lambda _: stats_of(next(others)))
    assert said(tmp_path) == [("stale_stats", "note", STATE)]


def test_statistics_of_relative_actions_are_noted(tmp_path):
    with_stats(tmp_path, "v3.0", action=stats_of(np.tile(ACTION, (50, 1)) / 20))
    assert said(tmp_path) == [("stale_stats", "note", "action")]


def test_old_episode_numbers_are_noted_and_impossible_ones_flagged(tmp_path):
    numbers = np.repeat([0, 1, 2], 30)[:, None]
    with_stats(tmp_path / "a", "v3.0", episode_index=stats_of(numbers // 2))
    assert said(tmp_path / "a") == [("stale_stats", "note", None)]
    with_stats(tmp_path / "b", "v3.0", episode_index=stats_of(numbers, max=[0]))
    assert said(tmp_path / "b") == [("stale_stats", "flag", "episode_index")]


@pytest.mark.parametrize(("source", "level"), [("v2.1", "flag"), ("v3.0", "note")])
def test_a_cameras_misshapen_statistics_matter_where_lerobot_refuses_them(tmp_path, source, level):
    with_stats(tmp_path, source, **{CAMERA: stats_of(joints(30))})
    assert said(tmp_path) == [("stale_stats", level, CAMERA)]


@pytest.mark.parametrize("text", ["", '{"action": {"mi', "[]", "\0"])
def test_statistics_that_cannot_be_read_are_flagged(tmp_path, text):
    (write(tmp_path) / "meta/stats.json").write_text(text)
    assert said(tmp_path) == [("stale_stats", "flag", None)]


@pytest.mark.parametrize("seed", range(5))
def test_the_moments_of_parts_add_up_to_those_of_the_whole(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(rng.normal(size=4), rng.uniform(0, 3, 4), (200, 4))
    parts = np.split(values, np.unique(rng.integers(1, 200, 6)))
    expected = [values.min(0), values.max(0), values.mean(0), values.std(0)]
    assert np.allclose(Moments.pooled([Moments.of(part) for part in parts])[:4], expected)
    assert np.allclose(Moments.of(np.vstack([values, [np.nan, np.inf] * 2]))[:4], expected)


def test_a_gap_in_the_numbering_is_a_fault_of_no_episode(tmp_path):
    for path in (write(tmp_path) / LISTING, tmp_path / ROWS):
        edit(path, lambda rows: [r | {"episode_index": r["episode_index"] ** 2} for r in rows])
    [found] = dataset_defects(open_dataset(tmp_path))
    assert (found.check, found.level) == ("index_mismatch", "flag")
    assert "skips 2 to 3" in found.message
    assert blamed(tmp_path) == [False] * 3


@pytest.mark.parametrize(
    ("file", "change"),
    [(LISTING, lambda rows: rows[::-1]), (ROWS, lambda rows: rows[30:] + rows[:30])],
    ids=["the list", "the rows"],
)
def test_an_order_that_lerobot_would_misread_is_flagged_on_the_dataset(tmp_path, file, change):
    edit(write(tmp_path) / file, change)
    assert (said(tmp_path), any(blamed(tmp_path))) == ([("index_mismatch", "flag", None)], False)


def test_a_row_range_or_index_that_is_off_is_flagged_on_its_episode(tmp_path):
    shifted = {"dataset_from_index": 31, "dataset_to_index": 61}
    edit(write(tmp_path) / LISTING, lambda rows: [rows[0], rows[1] | shifted, rows[2]])
    assert (said(tmp_path), blamed(tmp_path)) == ([], [False, True, False])
    edit(tmp_path / ROWS, lambda rows: [*rows[:-1], rows[-1] | {"index": 0}])
    assert blamed(tmp_path) == [False, True, True]


def test_an_index_that_starts_again_in_v2_is_flagged_but_an_absent_file_is_not(tmp_path):
    files = sorted(write(tmp_path, "v2.1").glob("data/*/*"))
    files[0].unlink()
    assert said(tmp_path) == []
    edit(files[2], lambda rows: [row | {"index": row["frame_index"]} for row in rows])
    assert said(tmp_path) == [("index_mismatch", "flag", None)]


def test_files_that_are_no_episode_share_one_note(tmp_path):
    write(tmp_path / "data")
    for name in "abc":
        with recording(tmp_path / f"{name}.mcap"):
            pass
    [note] = dataset_defects(open_dataset(tmp_path))
    assert note.message.startswith("3 files hold no episode: a.mcap, b.mcap, c.mcap.")


@pytest.mark.parametrize(("left", "check"), [(None, "missing_stream"), (b"x" * 99, "unreadable")])
def test_a_stream_that_no_episode_has_is_missing_and_not_unreadable(tmp_path, left, check):
    for video in write(tmp_path, "v2.1").rglob("*.mp4"):
        video.write_bytes(left) if left else video.unlink()
    assert [fault.check for fault in common_faults(open_dataset(tmp_path))["."]] == [check]
