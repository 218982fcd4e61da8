import shutil

import pytest

from episodes.formats import Unreadable, open_dataset
from episodes.formats.folders import Choice, Held
from episodes.formats.frames import read_frames
from episodes.models import Episode
from inputs.errors import BadInput
from tests.footage import number_of, png, scene, write_video
from tests.needs import data


@pytest.fixture(scope="module")
def lay(tmp_path_factory):
    """Copies of a short and a long video, under the names given."""
    kept = tmp_path_factory.mktemp("videos")
    videos = {n: write_video(kept / f"{n}.mp4", scene(n)) for n in (3, 9)}

    def lay(root, files):
        for name, length in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(videos[length], root / f"{name}.mp4")
        return root

    return lay


def cameras(root, **choice):
    episodes = open_dataset(root, choice=Choice(**choice)).episodes
    return {one.name: [camera.name for camera in one.cameras] for one in episodes}


def write_pictures(folder, names):
    folder.mkdir(parents=True, exist_ok=True)
    for name, pixels in zip(names, scene(len(names)), strict=True):
        (folder / name).write_bytes(png(pixels))


@pytest.mark.parametrize(
    ("files", "count"),
    [
        ({"a/0": 3, "a/1": 3, "b/0": 9, "b/1": 9}, 2),
        ({"a/0": 3, "a/1": 9, "b/0": 9, "b/1": 3}, 4),
        ({"a/0": 3, "a/1": 3, "b/0": 3, "b/1": 3}, 4),
        ({"a/top": 3, "a/wrist": 3, "b/top": 3, "b/wrist": 3}, 2),
        ({"a/a_x": 3, "a/a_y": 3, "b/b_x": 9, "b/b_y": 9}, 2),
        ({"a/take_1": 3, "a/take_2": 3, "b/take_1": 9, "b/take_2": 9}, 4),
        ({"a/p": 3, "a/q": 3, "b/r": 9, "b/s": 9}, 4),
        ({"a/0": 3, "a/1": 3, "b/0": 9, "b/1": 9, "loose/p": 3, "loose/q": 9}, 4),
    ],
)
def test_names_and_lengths_tell_cameras_from_takes(tmp_path, lay, files, count):
    assert len(cameras(lay(tmp_path, files))) == count
    assert len(cameras(tmp_path, given="takes")) == len(files)
    assert cameras(tmp_path, given="cameras").keys() == {name.split("/")[0] for name in files}


def test_real_cameras_make_one_episode_and_that_is_said():
    dataset = open_dataset(data("droid-three-cameras"))
    assert [len(one.cameras) for one in dataset.episodes] == [3] * 11
    [note] = dataset.defects
    assert "11 folders" in note.message
    assert "--videos takes" in note.message


@pytest.mark.parametrize(
    ("files", "shown"),
    [
        ("front_pour_3 wrist_pour_3", "front wrist"),
        ("bad_cam_high bad_cam_low", "cam_high cam_low"),
        ("wrist_left wrist_right", "wrist_left wrist_right"),
        ("rollout_1_cam_1 rollout_1_cam_2", "cam_1 cam_2"),
        ("front_success", "front"),
        ("failure success", "camera_0 camera_1"),
    ],
)
def test_a_cameras_name_tells_a_judge_nothing_of_the_episode(tmp_path, lay, files, shown):
    root = lay(tmp_path, {f"pour_3/{name}": 3 for name in files.split()})
    [episode] = open_dataset(root, choice=Choice("cameras")).episodes
    assert [camera.name for camera in episode.cameras] == shown.split()
    held = Held()
    held.add({camera.name: (camera.source.path, True) for camera in episode.cameras})
    assert cameras(root, held=lambda _: held) == {"pour_3": shown.split()}


def test_nor_does_the_name_of_a_series_of_pictures(tmp_path):
    names = [f"pour_3_failed_{camera}_{n}.png" for n in range(5) for camera in ("rgb", "depth")]
    write_pictures(tmp_path / "a", names)
    assert cameras(tmp_path) == {"a": ["depth", "rgb"]}


def test_a_lost_video_is_still_declared(tmp_path, lay):
    lay(tmp_path, {f"{e}/{e}_{c}": 3 for e in "abcd" for c in ("top", "wrist")})
    (tmp_path / "d/d_top.mp4").unlink()
    last = open_dataset(tmp_path).episodes[-1]
    assert [part.path for part in last.parts()] == ["d/d_top.mp4", "d/d_wrist.mp4"]


def test_a_table_describes_a_folder_or_shows_that_it_holds_takes(tmp_path, lay):
    lay(tmp_path, {"a/0": 3, "a/1": 3, "b/0": 9, "b/1": 9})
    table = tmp_path / "metadata.csv"
    table.write_text("file_name,task\na,pour\nb/1.mp4,wipe\n")
    assert [one.instruction for one in open_dataset(tmp_path).episodes] == ["pour", "wipe"]
    with pytest.raises(BadInput, match="a is a folder"):
        cameras(tmp_path, given="takes")
    table.write_text("file_name,task\na/0.mp4,p\na/1.mp4,q\nb/0.mp4,p\nb/1.mp4,q\n")
    assert len(cameras(tmp_path)) == 4


def test_pictures_go_by_number_and_a_lost_one_leaves_a_hole(tmp_path):
    write_pictures(tmp_path / "a", [f"f{n}.png" for n in range(7, 14)])
    (tmp_path / "a/f11.png").unlink()
    (tmp_path / "metadata.csv").write_text("file_name,fps\na,10\n")
    [episode] = open_dataset(tmp_path).episodes
    seen = [(number_of(f.picture), f.time_s) for f in read_frames(episode, episode.cameras[0])]
    assert seen == [(n, n / 10) for n in (0, 1, 2, 3, 5, 6)]
    assert [defect.message for defect in episode.defects] == ["The numbers of its pictures skip 1."]
    (tmp_path / "a/f9.png").write_bytes(b"")
    with pytest.raises(Unreadable, match="1 of its pictures"):
        list(read_frames(episode, episode.cameras[0]))


def test_pictures_may_be_named_for_their_times(tmp_path):
    write_pictures(tmp_path, [f"{1_700_000_000_000 + 40 * n}.png" for n in range(5)])
    [episode] = open_dataset(tmp_path).episodes
    assert [f.time_s for f in read_frames(episode, episode.cameras[0])][-1] == pytest.approx(0.16)


def test_pictures_of_several_cameras(tmp_path, lay):
    for folder in ("a/top", "a/wrist"):
        write_pictures(tmp_path / folder, [f"{n}.png" for n in range(5)])
    write_pictures(tmp_path / "b", [f"{n}_{c}.png" for n in range(5) for c in ("rgb", "depth")])
    assert cameras(tmp_path) == {"a": ["top", "wrist"], "b": ["depth", "rgb"]}
    dataset = open_dataset(lay(tmp_path, {"video": 3}))
    assert [one.name for one in dataset.episodes] == ["video"]
    assert "pictures" in dataset.defects[0].message


def test_a_project_keeps_its_reading_until_it_is_told_another(world, tmp_path):
    def record(folder, lengths):
        for camera, length in enumerate(lengths):
            seed = 10 * ord(folder) + camera
            write_video(tmp_path / f"rig/{folder}/{camera}.mp4", scene(length, seed=seed))

    def run(**options):
        outcome = world.run(tmp_path / "rig", rubric=None, gold=None, **options)
        current = Episode.objects.filter(replaced=False)
        return sorted(current.values_list("name", flat=True)), outcome

    record("a", [12, 12])
    record("b", [18, 18])
    assert run(videos="takes")[0] == ["a/0", "a/1", "b/0", "b/1"]
    assert len(run()[0]) == 4
    names, outcome = run(videos="cameras", project="rig")
    assert names == ["a", "b"]
    assert any("set aside" in remark for remark in outcome.remarks)
    record("c", [12, 18])
    record("d", [18, 12])
    assert run()[0] == ["a", "b", "c", "d"]
