import shutil
from dataclasses import replace

import h5py
import numpy as np
import pytest

from episodes.formats import Unreadable, open_dataset
from episodes.formats.frames import read_frames
from episodes.formats.signals import read_log, read_signals
from inputs.errors import BadInput
from inputs.locations import locate
from reviews.labels import LabelFile
from rubrics.files import load
from tests.buckets import bucket  # noqa: F401
from tests.egocentric import INSTRUCTION, projected, take, write_egodex
from tests.formats.reading import only_episode

TAKE = take(seconds=0.2)


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    return write_egodex(tmp_path_factory.mktemp("pair") / "0", TAKE, session_name="monday")


@pytest.fixture
def lay(tmp_path, pair):
    def copies(*names):
        for name in names:
            (file := tmp_path / "data" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(pair.with_suffix(file.suffix.lower()), file)
        return tmp_path / "data"

    return copies


def assert_whole(episode):
    assert len(list(read_frames(episode, episode.cameras[0]))) == episode.length == 6
    for side, points in TAKE.hands.items():
        pixels = projected(episode, f"{side}_hand")[1]
        np.testing.assert_allclose(pixels, TAKE.pixels(points), atol=0.001)


@pytest.mark.parametrize("names", [("0.mp4", "0.hdf5"), ("0.MP4", "0.HDF5")])
def test_a_pair_is_one_episode_by_its_folder_or_either_file(lay, names):
    root = lay(*names)
    for path in (root, *(root / name for name in names)):
        assert_whole(episode := only_episode(path))
        assert (episode.name, episode.instruction, episode.group) == ("0", INSTRUCTION, "monday")
    sure = read_signals(episode)["left_hand_confidence"]
    assert sure.of == "left_hand"
    np.testing.assert_allclose(sure.values, TAKE.confidences["left"], atol=1e-6)


def test_a_pair_is_read_in_an_archive_and_in_a_bucket(lay, tmp_path, bucket):  # noqa: F811
    root = lay("pour/0.mp4", "pour/0.hdf5")
    archive = locate(shutil.make_archive(tmp_path / "all", "zip", root))
    (unpacked,) = open_dataset(archive, tmp_path / "unpacked").episodes
    assert_whole(unpacked)
    address = locate(bucket.put(root, "ego"))
    assert_whole(only_episode(address))
    assert_whole(only_episode(address / "pour/0.mp4"))


@pytest.mark.parametrize(
    ("said", "instruction"),
    [
        ({"which_llm_description": "1", "llm_description2": "Undo"}, INSTRUCTION),
        ({"which_llm_description": "2", "llm_description2": "Undo"}, "Undo"),
        ({"which_llm_description": 2, "llm_description2": np.bytes_("Undo")}, "Undo"),
        ({"llm_description": "None", "description": "Older"}, "Older"),
        ({"llm_description": None}, ""),
    ],
)
def test_the_instruction_is_the_one_that_was_done(lay, said, instruction):
    root = lay("0.mp4", "0.hdf5")
    with h5py.File(root / "0.hdf5", "r+") as file:
        for key, value in said.items():
            file.attrs.pop(key, None)
            file.attrs.update({} if value is None else {key: value})
    episode = only_episode(root)
    assert (episode.instruction, episode.expects_instruction) == (instruction, True)


def test_confidences_may_be_absent(tmp_path):
    episode = only_episode(write_egodex(tmp_path / "0", replace(TAKE, confidences=None)))
    assert list(read_signals(episode)) == ["left_hand", "right_hand", "camera_pose"]


@pytest.mark.parametrize(
    "rows", ["0.mp4,Pour,ana", "0.hdf5,Pour,ana", "0,Pour,ana", "0.mp4,Pour,\n0.hdf5,,ana"]
)
def test_metadata_may_name_either_file(lay, rows):
    root = lay("0.mp4", "0.hdf5")
    (root / "metadata.csv").write_text(f"file_name,task,operator\n{rows}\n")
    episode = only_episode(root)
    assert (episode.instruction, episode.metadata["operator"]) == ("Pour", "ana")


def test_rows_for_the_two_files_must_agree(lay):
    root = lay("0.mp4", "0.hdf5")
    (root / "metadata.csv").write_text("file_name,task\n0.mp4,Pour\n0.hdf5,Stir\n")
    with pytest.raises(BadInput, match="line 2: task is 'Pour', but 'Stir'"):
        open_dataset(root)


@pytest.mark.parametrize("name", ["0", "pour/0", "pour/0.mp4", "pour/0.hdf5"])
def test_a_label_names_it_by_either_file(lay, tmp_path, name):
    episodes = open_dataset(lay("pour/0.mp4", "pour/0.hdf5", "pour/1.mp4", "pour/1.hdf5")).episodes
    (tmp_path / "labels.csv").write_text(f"episode,verdict\n{name},keep\n")
    answers = LabelFile.read(tmp_path / "labels.csv", episodes).answers(load("default"))
    assert list(answers) == ["pour/0"]


@pytest.mark.parametrize("stem", ["pour/1", "pour/last", "stir/0"])
@pytest.mark.parametrize("fault", ["absent", "empty", "cut short", "without hands"])
def test_a_video_that_has_lost_its_tracks_is_no_plain_video(lay, stem, fault):
    if (stem, fault) == ("stir/0", "without hands"):
        lay("stir/1.mp4", "stir/1.hdf5")
    root = lay("pour/0.mp4", "pour/0.hdf5", f"{stem}.mp4", f"{stem}.hdf5")
    log = root / f"{stem}.hdf5"
    if fault == "absent":
        log.unlink()
    elif fault == "without hands":
        h5py.File(log, "w").close()
    else:
        log.write_bytes(log.read_bytes()[: 0 if fault == "empty" else 5000])
    (episode,) = [one for one in open_dataset(root).episodes if one.name.startswith(stem)]
    assert (episode.name, len(episode.cameras)) == (stem, 1)
    with pytest.raises(Unreadable):
        read_log(episode, episode.logs[0])


def test_tracks_that_have_lost_their_video_lack_a_stream(lay):
    _, episode = open_dataset(lay("0.mp4", "0.hdf5", "1.hdf5")).episodes
    with pytest.raises(Unreadable, match="absent"):
        next(read_frames(episode, episode.cameras[0]))


def test_other_videos_stay_plain(lay):
    root = lay("pour/0.mp4", "pour/0.hdf5", "phone/walk.mp4", "3.mp4", "robot/0.mp4")
    with h5py.File(root / "robot/0.hdf5", "w") as file:
        file["action"] = np.ones((6, 2))
    plain = [one.name for one in open_dataset(root).episodes if not one.logs]
    assert plain == ["3", "phone/walk", "robot/0.mp4"]
