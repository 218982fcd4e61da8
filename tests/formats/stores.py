"""Writers of small RLDS datasets and Zarr replay buffers."""

import json
import struct
import zlib

import numpy as np
import zarr

from episodes.formats.rlds.records import example_class, masked_crc
from tests.footage import joints, scene
from tests.formats.reading import jpeg

STEPS = 4


def tensor(shape, dtype="float32", encoding="none", kind="tensor"):
    return {kind: {"shape": {"dimensions": shape}, "dtype": dtype, "encoding": encoding}}


def nested(**features):
    return {"featuresDict": {"features": features}}


def record(number, changes=None):
    frames, example = scene(STEPS, first=number * STEPS), example_class()()
    rows = joints(STEPS, ahead=number * STEPS)
    features = {
        "steps/observation/image": [jpeg(frame) for frame in frames],
        "steps/observation/raw": [zlib.compress(frame.tobytes()) for frame in frames],
        "steps/observation/state": [row.tobytes() for row in rows],
        "steps/action": rows.ravel().tolist(),
        "steps/reward": [1.0] * STEPS,
        "steps/language_instruction": [b"Stack the cups"] * STEPS,
        "episode_metadata/success": [1],
    }
    for key, values in (features | (changes or {})).items():
        kind = {bytes: "bytes_list", float: "float_list", int: "int64_list"}[type(values[0])]
        getattr(example.features.feature[key], kind).value.extend(values)
    data = example.SerializeToString(deterministic=True)
    length = struct.pack("<Q", len(data))
    return b"".join(part + struct.pack("<I", masked_crc(part)) for part in (length, data))


def write_rlds(root, numbers=(0, 1, 2)):
    """Returns the one shard."""
    sides = list(scene(1).shape[1:])
    step = nested(
        observation=nested(
            image=tensor(sides, "uint8", kind="image"),
            raw=tensor(sides, "uint8", "zlib"),
            state=tensor([3], "float64", "bytes"),
        ),
        action=tensor(["3"]),
        reward=tensor([]),
        language_instruction={"text": {}},
    )
    features = nested(
        steps={"sequence": {"feature": step}}, episode_metadata=nested(success=tensor([], "bool"))
    )
    info = {"name": "cups", "splits": [{"name": "train", "shardLengths": [str(len(numbers))]}]}
    (folder := root / "1.0.0").mkdir(parents=True, exist_ok=True)
    (folder / "features.json").write_text(json.dumps(features))
    (folder / "dataset_info.json").write_text(json.dumps(info))
    shard = folder / "cups-train.tfrecord-00000-of-00001"
    shard.write_bytes(b"".join(map(record, numbers)))
    return shard


def write_buffer(root, numbers=(0, 1, 2), *, version=2, rows=3, shards=None, **more):
    frames = np.concatenate([scene(STEPS, first=number * STEPS) for number in numbers])
    state = np.concatenate([joints(STEPS, ahead=number * STEPS) for number in numbers])
    group = zarr.open_group(root, mode="w", zarr_format=version)
    arrays = {"img": frames, "state": state, "action": state, "reward": state[:, 0], **more}
    for key, values in arrays.items():
        sides = values.shape[1:]
        group.create_array(
            f"data/{key}", data=values, chunks=(rows, *sides), shards=shards and (shards, *sides)
        )
    group.create_array("meta/episode_ends", data=STEPS * np.arange(1, len(numbers) + 1))
    return root
