import os

import pytest

from episodes.formats import open_dataset
from inputs.errors import BadInput
from tests.footage import Take, write_lerobot


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def names(path):
    return [episode.name for episode in open_dataset(path).episodes]


def test_videos_are_named_by_their_path_and_hidden_files_are_ignored(tmp_path):
    touch(tmp_path, "b.MOV", "day/a.mp4", "._b.mov", ".cache/c.mp4", "notes.txt")
    assert names(tmp_path) == ["b", "day/a"]


def test_names_that_would_collide_keep_their_extension(tmp_path):
    touch(tmp_path, "a.mp4", "a.webm", "a.mp4.mkv", "b.mp4")
    assert names(tmp_path) == ["a.mp4", "a.mp4.mkv", "a.webm", "b"]


def test_an_alias_never_means_two_episodes(tmp_path):
    episodes = open_dataset(touch(tmp_path, "x/a.mp4", "y/a.mp4", "y/b.mp4")).episodes
    assert [e.aliases for e in episodes] == [["x/a.mp4"], ["y/a.mp4"], ["y/b.mp4", "b.mp4", "b"]]


def test_a_table_describes_its_videos_and_declares_absent_ones(tmp_path):
    table = "File Name;Task;Group;Operator\nA.mp4;Pour;monday;ana\ngone.mp4;Wipe;;\n"
    (touch(tmp_path, "a.mp4") / "metadata.csv").write_text(table, encoding="utf-8-sig")
    first, gone = open_dataset(tmp_path).episodes
    assert (first.instruction, first.group, first.metadata) == (
        "Pour",
        "monday",
        {"operator": "ana"},
    )
    assert [camera.name for camera in first.cameras] == ["camera"]
    assert gone.name == "gone"


@pytest.mark.parametrize(
    ("rows", "cause"),
    [("../a.mp4", "under this folder"), ("a.mp4\na", "already"), ("a.txt", "names no video")],
)
def test_a_bad_row_is_refused_with_its_line(tmp_path, rows, cause):
    (touch(tmp_path, "a.mp4") / "metadata.csv").write_text(f"file_name\n{rows}\n")
    with pytest.raises(BadInput, match=rf"line \d: .*{cause}"):
        open_dataset(tmp_path)


def test_a_single_video_takes_only_its_own_row(tmp_path):
    touch(tmp_path, "a.mp4", "b.mp4")
    (tmp_path / "metadata.csv").write_text("file_name,task\na.mp4,Pour\nb.mp4,Wipe\n")
    dataset = open_dataset(tmp_path / "b.mp4")
    assert dataset.root == tmp_path
    assert [(e.name, e.instruction) for e in dataset.episodes] == [("b", "Wipe")]


def test_a_folder_of_datasets_prefixes_names_and_survives_a_broken_one(tmp_path):
    write_lerobot(tmp_path / "left", [Take(3)])
    write_lerobot(tmp_path / "right", [Take(3)], version="v3.0")
    dataset = open_dataset(touch(tmp_path, "broken/meta/info.json", "loose.mp4"))
    assert [e.name for e in dataset.episodes] == [
        "left/episode_000000",
        "right/episode_000000",
        "loose",
    ]
    assert all((dataset.root / p.path).is_file() for e in dataset.episodes for p in e.parts())
    assert [defect.file for defect in dataset.defects] == ["broken"]


def test_a_name_that_is_not_text_is_reported_and_left_out(tmp_path):
    try:
        touch(tmp_path, "a.mp4", os.fsdecode(b"caf\xe9.mp4"))
    except OSError:
        pytest.skip("this file system allows only UTF-8 names")
    dataset = open_dataset(tmp_path)
    assert (len(dataset.episodes), len(dataset.defects)) == (1, 1)


@pytest.mark.parametrize(
    ("files", "path", "cause"),
    [
        ([], "nowhere", "does not exist"),
        ([], ".", "It is empty"),
        (["a.rrd", "b.rrd"], ".", r"2 \.rrd"),
        (["a.txt"], "a.txt", "neither a recording nor a folder"),
        (["meta/episodes.jsonl", "videos/a.mp4"], ".", "info.json"),
    ],
)
def test_a_path_without_episodes_is_refused_with_its_cause(tmp_path, files, path, cause):
    with pytest.raises(BadInput, match=cause):
        open_dataset(touch(tmp_path, *files) / path)
