import json

import av
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from episodes.formats import Episode, NotRead, Unreadable, open_dataset
from episodes.formats.clips import write_clip
from episodes.formats.duration import declared_duration_s
from episodes.formats.frames import read_frames
from episodes.formats.signals import read_log, read_signals
from inputs.errors import BadInput
from tests.footage import write_video
from tests.formats.reading import numbers, only_episode

VALUES = [[1.5, 2], [3, 4], [5, 6]]
RECORDS = [{"t": t, "a": a, "b": b} for t, (a, b) in zip((0, 0.1, 0.3), VALUES, strict=True)]
YAML = """\
episodes:
  - name: 007
    task: Pour
    group: 2026-01-05
    metadata: {rig: a}
    cameras:
      - {name: near, file: a.mp4, mount: wrist, side: left}
    signals:
      - {name: arm, file: log.csv, columns: [a, b], time: t, role: action}
      - {name: hand, file: hand.npy, fps: 30, role: track, track: {dimensions: 2}}
    captions: [{start_s: 0, end_s: 2.5, text: reaches}]
    flags: [{start_s: 1, end_s: 1.5, label: unsure, stream: hand}]
"""
SHEET = """\
Takes of Monday

Episode;Stream;File;Role;Columns;Time;FPS;Dimensions;Start s;End s;Text;Task;Group;Rig
007;near;a.mp4;Left wrist;;;;;;;;Pour;2026-01-05;a
007;arm;log.csv;Action;a|b;t
;;;
007;hand;hand.npy;track;;;30;2
007;;;caption;;;;;0;2,5;reaches
007;hand;;flag;;;;;1;1,5;unsure
"""


def declare(root, *episodes):
    listed = [{"name": f"take-{index}"} | entry for index, entry in enumerate(episodes)]
    (root / "keepset.json").write_text(json.dumps({"episodes": listed}, indent="\t"))
    return root


def read(root, **signal):
    episode = only_episode(declare(root, {"signals": [{"name": "arm"} | signal]}))
    return read_log(episode, episode.logs[0])


def write(path, content):
    if path.suffix == ".npy":
        np.save(path, content)
    elif path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(content), path)
    else:
        path.write_text(content if isinstance(content, str) else json.dumps(content))


def test_yaml_and_a_spreadsheet_describe_the_same_episode(tmp_path):
    (tmp_path / "keepset.yaml").write_text(YAML)
    (tmp_path / "manifest.csv").write_text(SHEET, encoding="utf-8-sig")
    episode = only_episode(tmp_path)
    assert (episode.name, episode.group, episode.metadata) == ("007", "2026-01-05", {"rig": "a"})
    assert (episode.captions[0].end_s, episode.flags[0].stream) == (2.5, "hand")
    assert episode == only_episode(tmp_path / "manifest.csv")
    assert Episode.model_validate_json(episode.model_dump_json()) == episode


@pytest.mark.parametrize(
    ("file", "content", "fields"),
    [
        ("a.csv", "t,a,b\n0,1.5,2\n.1,3,4\n.3,5,6\n", {"time": "t"}),
        ("a.csv", "Log\n\nT;A;x;B\n0;1,5;;2\n0,1;3;;4\n0,3;5;;6", {"time": "t", "columns": "ab"}),
        ("a.csv", "time_ms,a,b\n0,1.5,2\n100,3,4\n300,5,6\n", {"time": "time_ms"}),
        ("a.parquet", RECORDS, {"time": "t"}),
        ("a.json", {"log": RECORDS}, {"key": "log", "time": "t"}),
        ("a.json", {"o": {"q.p": VALUES}, "t": [0, 0.1, 0.3]}, {"key": "o.q.p", "time": "t"}),
        ("a.jsonl", "\n".join(map(json.dumps, RECORDS)), {"columns": "ab", "time": "t"}),
        ("a.npy", np.c_[[0, 0.1, 0.3], VALUES], {"time": 0}),
    ],
)
def test_every_kind_of_file_gives_the_same_signal(tmp_path, file, content, fields):
    write(tmp_path / file, content)
    fields = fields | {"columns": list(fields.get("columns", ""))}
    signal = read(tmp_path, file=file, **fields).signals["arm"]
    assert signal.values.tolist() == VALUES
    assert signal.times == pytest.approx([0, 0.1, 0.3])


def test_a_lost_sample_of_a_track_is_a_row_of_nan(tmp_path):
    write(tmp_path / "a.json", [[[1, 2], [3, 4]], None, [[5, 6], [7, None]]])
    signal = read(tmp_path, file="a.json", fps=10, track={"dimensions": 2}).signals["arm"]
    assert (signal.role, np.isnan(signal.values).sum(axis=1).tolist()) == ("track", [0, 4, 1])


def test_signals_on_one_wall_clock_keep_their_offset(tmp_path):
    for name, first in (("a", 0), ("b", 250)):
        stamps = (1_700_000_000_000 + first + 100 * row for row in range(3))
        write(tmp_path / f"{name}.csv", "t,x\n" + "".join(f"{stamp},1\n" for stamp in stamps))
    declare(tmp_path, {"signals": [{"name": n, "file": f"{n}.csv", "time": "t"} for n in "ab"]})
    starts = [signal.times[0] for signal in read_signals(only_episode(tmp_path)).values()]
    assert starts == pytest.approx([0, 0.25], abs=1e-5)


@pytest.mark.parametrize("wrong", [0.0, 99.0, np.nan])
def test_a_wrong_stamp_is_kept_for_the_checks_but_moves_no_other_sample(tmp_path, wrong):
    write(tmp_path / "a.npy", np.c_[[0, 0.1, wrong, 0.3, 0.4], np.ones(5)])
    recording = read(tmp_path, file="a.npy", time=0)
    np.testing.assert_equal(recording.stamps[2], wrong)
    assert recording.times == pytest.approx(np.arange(5) / 10)


@pytest.mark.parametrize(
    ("file", "content", "fields", "cause"),
    [
        ("secret.csv", "a,b\n1,2\n3,x\n", {}, "line 3: b is 'x'"),
        ("secret.csv", "1,2\n3,4\n", {}, "columns' names"),
        ("secret.json", {"joints": VALUES}, {"key": "joint"}, "Did you mean 'joints'"),
        ("secret.json", [[1, 2], [3]], {}, "rows of one length"),
        ("secret.json", "[1,\n2", {}, "line 2: not valid JSON"),
        ("secret.parquet", RECORDS, {"columns": ["z"]}, "no column 'z'"),
        ("secret.npy", np.array([{}], dtype=object), {}, "pickled objects"),
        ("secret.npy", np.ones((3, 2)), {"channels": ["a"]}, "2 channels, but 1"),
        ("secret.npy", np.ones((3, 2)), {"rows": [2, 9]}, "has 3 rows"),
    ],
)
def test_a_bad_signal_names_its_cause_but_not_its_file(tmp_path, file, content, fields, cause):
    write(tmp_path / file, content)
    may_be_sound = cause in ("columns' names", "pickled objects")
    with pytest.raises(NotRead if may_be_sound else Unreadable, match=cause) as raised:
        read(tmp_path, file=file, fps=10, **fields)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    ("name", "right", "wrong", "cause"),
    [
        ("keepset.yaml", "a.mp4", "../a.mp4", r"line 7: episodes\[0\].cameras\[0\].file: .*under"),
        ("keepset.yaml", "a.mp4", "/a.mp4", "line 7: .*under the manifest's folder"),
        ("keepset.yaml", "action", "acton", "line 9: .*role: .*Did you mean 'action'"),
        ("keepset.yaml", "fps: 30, ", "", "line 10: .*fps: give its rate"),
        ("keepset.yaml", "name: hand", "name: arm", "line 10: .*two streams"),
        ("keepset.yaml", "end_s: 1.5", "end_s: 0.5", "line 12: .*later than start_s"),
        ("keepset.yaml", "task:", "tusk:", "line 3: .*no such field"),
        ("manifest.csv", "log.csv", "..\\log.csv", "line 5: file: .*under"),
        ("manifest.csv", ";30;", ";;", "line 7: fps: give its rate"),
        ("manifest.csv", "Left wrist", "state", "line 4: .*a video's role"),
    ],
)
def test_a_bad_manifest_is_refused_with_its_field_and_line(tmp_path, name, right, wrong, cause):
    (tmp_path / name).write_text((YAML if "yaml" in name else SHEET).replace(right, wrong))
    with pytest.raises(BadInput, match=cause):
        open_dataset(tmp_path)


def test_an_error_in_json_has_its_line_too(tmp_path):
    with pytest.raises(BadInput, match=r"line 8: episodes\[0\].cameras\[0\].file"):
        open_dataset(declare(tmp_path, {"cameras": [{"name": "top", "file": "a.txt"}]}))


def test_a_link_out_of_the_folder_is_never_read(tmp_path):
    write(tmp_path / "private.npy", np.ones(3))
    (root := tmp_path / "set").mkdir()
    (root / "a.npy").symlink_to(tmp_path / "private.npy")
    with pytest.raises(NotRead, match="leads outside"):
        read(root, file="a.npy", fps=10)


def test_a_late_camera_keeps_its_place_in_frames_clips_and_duration(tmp_path):
    write_video(tmp_path / "a.mp4")
    camera = {"name": "top", "file": "a.mp4", "start_s": 2, "from_s": 1, "to_s": 1.3, "fps": 10}
    episode = only_episode(declare(tmp_path, {"cameras": [camera]}))
    times = pytest.approx([2, 2.1, 2.2])
    assert numbers(episode) == [10, 11, 12]
    assert [frame.time_s for frame in read_frames(episode, episode.cameras[0])] == times
    assert write_clip(episode, episode.cameras[0], tmp_path / "clip.mp4") == times
    with av.open(tmp_path / "clip.mp4") as clip:
        assert [frame.time for frame in clip.decode(video=0)] == pytest.approx([0, 2.1, 2.2])
    assert declared_duration_s(episode) == pytest.approx(2.3)


def test_episodes_under_different_keys_of_one_file_have_different_parts(tmp_path):
    write(tmp_path / "all.json", {"a": VALUES, "b": VALUES})
    takes = [{"signals": [{"name": "q", "file": "all.json", "key": k, "fps": 5}]} for k in "ab"]
    episodes = open_dataset(declare(tmp_path, *takes)).episodes
    assert [episode.parts()[0].rows for episode in episodes] == [(0, 3), (3, 6)]
