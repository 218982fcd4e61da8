import json
import shutil

import numpy as np
import pytest

from episodes.formats import Episode, Part, open_dataset
from episodes.formats.signals import read_signals
from inputs.errors import BadInput
from tests.footage import CAMERA, Take, joints, write_lerobot

V2_VIDEO = f"videos/chunk-000/{CAMERA}/episode_000001.mp4"
V3_DATA = "data/chunk-000/file-000.parquet"


def edit_info(root, **changes):
    path = root / "meta/info.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize("version", ["v2.0", "v2.1", "v3.0"])
def test_every_version_gives_episodes_that_survive_storage(tmp_path, version):
    takes = [Take(5), Take(7, task="Pour", entry={"group": "monday", "operator": "ana"})]
    dataset = open_dataset(write_lerobot(tmp_path, takes, version=version))
    episode = dataset.episodes[1]
    assert (episode.name, episode.instruction, episode.group) == (
        "episode_000001",
        "Pour",
        "monday",
    )
    assert episode.metadata == {"operator": "ana"}
    assert "1" in episode.aliases
    assert dataset.defects == episode.defects == []
    assert Episode.model_validate_json(episode.model_dump_json()) == episode


def test_parts_give_an_episodes_share_of_shared_files(tmp_path):
    dataset = open_dataset(write_lerobot(tmp_path, [Take(5), Take(7)], version="v3.0"))
    assert dataset.episodes[1].parts() == [
        Part(path=f"videos/{CAMERA}/chunk-000/file-000.mp4", frames=(5, 12)),
        Part(path=V3_DATA, rows=(5, 12)),
    ]


def test_an_absent_file_is_still_a_part(tmp_path):
    (write_lerobot(tmp_path) / V2_VIDEO).unlink()
    assert Part(path=V2_VIDEO) in open_dataset(tmp_path).episodes[1].parts()


def test_signals_are_the_episodes_own_rows_on_the_pictures_timeline(tmp_path):
    take = Take(40, state=joints(40) + 5, timestamps=100 + np.arange(40) * 0.11)
    write_lerobot(tmp_path, [Take(), take, Take()], version="v3.0")
    signals = read_signals(open_dataset(tmp_path).episodes[1])
    state = signals["observation.state"]
    assert {name: s.role for name, s in signals.items()} == {
        "observation.state": "state",
        "action": "action",
    }
    assert state.names == ["hip", "elbow", "wrist"]
    np.testing.assert_allclose(state.values, take.state)
    np.testing.assert_allclose(state.times, np.arange(40) / 10)


def test_outcomes_are_never_among_the_signals(tmp_path):
    outcomes = {name: [1.0] * 3 for name in ("next.reward", "next.done", "state.is_success")}
    write_lerobot(tmp_path, [Take(3, columns=outcomes)])
    features = json.loads((tmp_path / "meta/info.json").read_text())["features"]
    features["observation.state"]["names"] = {"motors": ["hip", "success", "wrist"]}
    edit_info(tmp_path, features=features)
    signals = read_signals(open_dataset(tmp_path).episodes[0])
    assert list(signals) == ["observation.state", "action"]
    assert signals["observation.state"].names == ["hip", "wrist"]


def test_rows_are_found_when_the_pointer_names_another_file(tmp_path):
    write_lerobot(tmp_path, [Take(), Take(entry={"data/file_index": 7})], version="v3.0")
    sound, stray = open_dataset(tmp_path).episodes
    assert Part(path=V3_DATA, rows=(30, 60)) in stray.parts()
    assert [d.check for d in stray.defects] == ["index_mismatch"]
    assert sound.defects == []


@pytest.mark.parametrize("version", ["v2.1", "v3.0"])
def test_the_task_list_supplies_an_instruction_that_the_entry_lacks(tmp_path, version):
    takes = [Take(3, task=task, entry={"tasks": None}) for task in ("Pour", "Wipe", " | | ")]
    episodes = open_dataset(write_lerobot(tmp_path, takes, version=version)).episodes
    assert [episode.instruction for episode in episodes] == ["Pour", "Wipe", ""]


def test_an_episode_whose_entry_is_cut_off_is_recovered_from_its_rows(tmp_path):
    listing = write_lerobot(tmp_path) / "meta/episodes.jsonl"
    listing.write_text(listing.read_text()[:-20])
    dataset = open_dataset(tmp_path)
    assert [len(episode.defects) for episode in dataset.episodes] == [0, 1]
    assert [defect.message for defect in dataset.defects] == ["Line 2 is not a JSON object."]


def test_frames_are_not_guessed_when_the_list_of_episodes_is_lost(tmp_path):
    shutil.rmtree(write_lerobot(tmp_path, version="v3.0") / "meta/episodes")
    episodes = open_dataset(tmp_path).episodes
    assert [episode.cameras[0].source.kind for episode in episodes] == ["nowhere", "nowhere"]


def test_totals_ahead_of_the_episodes_are_a_defect_of_the_dataset(tmp_path):
    dataset = open_dataset(write_lerobot(tmp_path, info={"total_frames": 90}))
    assert [d.message for d in dataset.defects] == [
        "total_frames is 90, but the episodes add up to 60."
    ]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"video_path": "../{video_key}.mp4"}, "leads outside"),
        ({"data_path": "/elsewhere/{episode_index}.parquet"}, "leads outside"),
        ({"features": {"../../up": {"dtype": "video"}}}, "leads outside"),
        ({"data_path": "{episode_index.__class__}"}, "cannot be filled"),
        ({"data_path": "{episode_index:0999999999d}"}, "cannot be filled"),
        ({"fps": 0}, "fps"),
        ({"codebase_version": "v1.6"}, "v2.0, v2.1 and v3.0"),
    ],
)
def test_an_unusable_description_is_refused_with_its_cause(tmp_path, changes, cause):
    write_lerobot(tmp_path, [Take(3)], info=changes)
    with pytest.raises(BadInput, match=cause):
        open_dataset(tmp_path)


def test_a_link_out_of_the_dataset_is_never_a_part(tmp_path):
    video = write_lerobot(tmp_path / "set") / V2_VIDEO
    video.symlink_to(video.rename(tmp_path / "private.mp4"))
    sound, linked = open_dataset(tmp_path / "set").episodes
    assert (len(sound.parts()), len(linked.parts())) == (2, 1)


def test_a_hugging_face_snapshot_opens(tmp_path):
    snapshot = write_lerobot(tmp_path / "snapshots/abc")
    (tmp_path / "blobs").mkdir()
    for number, file in enumerate([path for path in snapshot.rglob("*") if path.is_file()]):
        file.symlink_to(file.rename(tmp_path / "blobs" / str(number)))
    episode = open_dataset(snapshot).episodes[1]
    assert Part(path=V2_VIDEO) in episode.parts()
    assert "action" in read_signals(episode)
