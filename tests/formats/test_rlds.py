import json

import numpy as np
import pytest

from episodes.formats import Episode, open_dataset
from episodes.formats.checksums import checksums
from episodes.formats.errors import Missing, NotRead, Unreadable
from episodes.formats.rlds.description import read_features
from episodes.formats.rlds.records import LostPlace, example_class, masked_crc
from episodes.formats.signals import read_log, read_signals
from inputs.errors import BadInput
from tests.footage import joints
from tests.formats.reading import jpeg, numbers
from tests.formats.stores import record, tensor, write_rlds


def outcomes(root):
    found = []
    for episode in open_dataset(root).episodes:
        try:
            found.append(len(read_log(episode, episode.logs[0]).times))
        except (Unreadable, NotRead) as error:
            found.append(type(error))
    return found


def test_each_record_is_an_episode_with_its_pictures_signals_and_instruction(tmp_path):
    write_rlds(tmp_path)
    episode = Episode.model_validate_json(open_dataset(tmp_path).episodes[1].model_dump_json())
    assert (episode.name, episode.instruction) == ("train/episode_000001", "Stack the cups")
    assert episode.metadata == {"success": "True", "split": "train", "assumed_fps": "10"}
    assert numbers(episode, 0) == numbers(episode, 1) == [4, 5, 6, 7]
    signals = read_signals(episode)
    assert {k: s.role for k, s in signals.items()} == {
        "action": "action",
        "observation/state": "state",
    }
    assert all(np.allclose(one.values, joints(4, ahead=4)) for one in signals.values())
    assert open_dataset(tmp_path / "1.0.0").episodes[1].name == episode.name


def test_the_checksum_and_the_message_are_those_of_the_specifications():
    assert masked_crc(b"") == 0xA282EAD8
    # CRC-32C's check value is 0xE3069283.
    assert masked_crc(b"123456789") == (0x2507C60D + 0xA282EAD8) % 2**32
    example = example_class().FromString(b"\n\x0c\n\n\n\x01a\x12\x05\x1a\x03\n\x01\x07")
    assert example.features.feature["a"].int64_list.value == [7]


@pytest.mark.parametrize(
    ("at", "cut", "expected"),
    [
        (100, False, [4, Unreadable, 4]),
        (2, False, [4, LostPlace, NotRead]),
        (100, True, [4, Unreadable, Unreadable]),
        (0, True, [4, Missing, Missing]),
    ],
)
def test_damage_loses_no_episode_silently(tmp_path, at, cut, expected):
    shard, at = write_rlds(tmp_path), len(record(0)) + at
    data = bytearray(shard.read_bytes())
    data[at] ^= 1
    shard.write_bytes(data[:at] if cut else data)
    assert outcomes(tmp_path) == expected


def test_an_absent_shard_keeps_its_episodes_and_a_longer_one_is_reported(tmp_path):
    shard = write_rlds(tmp_path, [0])
    shard.write_bytes(record(0) + record(1))
    assert outcomes(tmp_path) == [4, 4]
    assert "holds 2 episodes, but 1" in open_dataset(tmp_path).defects[0].message
    shard.unlink()
    assert outcomes(tmp_path) == [Missing]


def test_an_episode_is_known_by_its_content_wherever_it_lies(tmp_path):
    write_rlds(tmp_path / "a", [0, 1])
    write_rlds(tmp_path / "b", [1])
    first, second, moved = (checksums(one, str) for one in open_dataset(tmp_path).episodes)
    assert second == moved != first


@pytest.mark.parametrize(("level", "has", "cameras"), [(0, 0, 1), (0, 1, 2), (90, 0, 2)])
def test_a_camera_is_left_out_only_if_it_is_black_and_declared_absent(
    tmp_path, level, has, cameras
):
    shard = write_rlds(tmp_path, [0])
    features = json.loads((path := shard.parent / "features.json").read_text())
    features["featuresDict"]["features"]["has_image"] = tensor([], "bool")
    path.write_text(json.dumps(features))
    pictures = [jpeg(np.full((16, 16, 3), level, np.uint8))] * 4
    shard.write_bytes(record(0, {"steps/observation/image": pictures, "has_image": [has]}))
    assert len(open_dataset(tmp_path).episodes[0].cameras) == cameras


def test_bridgedata_has_its_own_rate_and_a_gripper(tmp_path):
    shard = write_rlds(tmp_path, [0])
    for path in shard.parent.glob("*.json"):
        path.write_text(path.read_text().replace("cups", "bridge").replace('["3"]', '["7"]'))
    shard.with_name(shard.name.replace("cups", "bridge")).write_bytes(
        record(0, {"steps/action": [0.5] * 28})
    )
    (episode,) = open_dataset(tmp_path).episodes
    assert (episode.fps, read_signals(episode)["action"].grippers) == (5, [6])


def test_the_older_description_of_features_is_read(tmp_path):
    action = {"type": "a.Tensor", "content": {"shape": [7], "dtype": "float32"}}
    step = {"type": "a.FeaturesDict", "content": {"action": action}}
    steps = {"type": "a.Dataset", "content": {"feature": step, "length": None}}
    path = tmp_path / "features.json"
    path.write_text(json.dumps({"type": "a.FeaturesDict", "content": {"steps": steps}}))
    assert read_features(path)["steps/action"].shape == (7,)


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("features.json", '{"featuresD', "damaged or cut short"),
        ("features.json", '{"featuresDict": {}}', "not RLDS"),
        ("dataset_info.json", "[]", "not as TensorFlow Datasets writes it"),
        ("dataset_info.json", '{"fileFormat": "array_record"}', "array_record"),
        (
            "dataset_info.json",
            '{"name": "../a", "splits": [{"name": "train", "shardLengths": [1]}]}',
            "not under its folder",
        ),
    ],
)
def test_an_unusable_description_is_refused_with_its_cause(tmp_path, file, text, message):
    (write_rlds(tmp_path, [0]).parent / file).write_text(text)
    with pytest.raises(BadInput, match=message):
        open_dataset(tmp_path)
