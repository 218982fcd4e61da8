"""What `features.json` and `dataset_info.json` declare."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from episodes.formats.errors import NotRead, Shortage, Unreadable, reading
from episodes.formats.sources import Tensor, is_relative
from inputs.errors import BadInput
from inputs.locations import Location

STEPS = "steps/"
TEMPLATE = "{DATASET}-{SPLIT}.{FILEFORMAT}-{SHARD_X_OF_Y}"
MOST_EPISODES = 2_000_000
NUMBERS = re.compile(r"bool|u?int(8|16|32|64)|float(16|32|64)")


@dataclass(frozen=True)
class Info:
    name: str
    splits: dict[str, dict[str, int]]
    """Each split's files in order, with the number of episodes in each."""


@contextmanager
def _json(path: Location) -> Iterator[Any]:
    try:
        with reading(path, ValueError, RecursionError, kind="JSON"):
            content = json.loads(path.read_bytes())
        yield content
    except Shortage:
        raise
    except (Unreadable, NotRead) as error:
        raise BadInput(f"{path}: {error}") from error
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise BadInput(f"{path} is not as TensorFlow Datasets writes it.") from error


def read_info(path: Location) -> Info:
    with _json(path) as info:
        if (kind := info.get("fileFormat", "tfrecord")) != "tfrecord":
            raise NotRead(f"Its episodes are stored as {kind}. Only tfrecord is supported.")
        splits = {str(s["name"]): dict(_shards(info["name"], s)) for s in info.get("splits", [])}
        if sum(sum(shards.values()) for shards in splits.values()) > MOST_EPISODES:
            raise NotRead(f"It declares more than the limit of {MOST_EPISODES:,} episodes.")
        return Info(str(info["name"]), splits)


def _shards(dataset: str, split: Any) -> Iterator[tuple[str, int]]:
    lengths = [max(int(length), 0) for length in split.get("shardLengths", [])]
    digits = max(len(str(len(lengths))), 5)
    for index, length in enumerate(lengths):
        number, count = f"{index:0{digits}}", f"{len(lengths):0{digits}}"
        words = {"DATASET": dataset, "SPLIT": split["name"], "FILEFORMAT": "tfrecord"}
        words |= {"SHARD_INDEX": number, "NUM_SHARDS": count}
        name = split.get("filepathTemplate") or TEMPLATE
        for word, text in (words | {"SHARD_X_OF_Y": f"{number}-of-{count}"}).items():
            name = name.replace(f"{{{word}}}", text)
        if not is_relative(name) or not (name + split["name"]).isprintable():
            raise NotRead(f"It names the file {name!r}, which is not under its folder.")
        yield name, length


def read_features(path: Location) -> dict[str, Tensor | None]:
    """Each feature by its key in a record, with None for those of a kind that is not read."""
    with _json(path) as top:
        features = dict(sorted(_leaves(top, ""), key=lambda leaf: leaf[0]))
        if not any(key.startswith(STEPS) for key in features):
            raise NotRead("It declares no `steps`, so the dataset is not RLDS.")
        return features


def _leaves(node: Any, key: str) -> Iterator[tuple[str, Tensor | None]]:
    kind, content = _kind(node)
    if kind == "featuresdict":
        for name, child in content.items():
            yield from _leaves(child, f"{key}/{name}" if key else name)
    elif kind in ("sequence", "dataset") and key == "steps":
        yield from _leaves(content["feature"], key)
    elif kind == "text":
        yield key, Tensor(dtype="string")
    elif kind == "classlabel":
        yield key, Tensor(dtype="int64")
    elif kind in ("tensor", "scalar", "image"):
        yield key, _tensor(content, is_image=kind == "image")
    else:
        yield key, None


def _kind(node: Any) -> tuple[str, Any]:
    """Older releases of TFDS write a class and its content, and newer ones a protobuf message."""
    if "type" in node:
        kind, content = node["type"].rpartition(".")[2].lower(), node["content"]
        if kind == "featuresdict" and "type" not in content.get("features", {"type": ""}):
            content = content["features"]
        return kind, content
    if "jsonFeature" in node:
        content = json.loads(node["jsonFeature"]["json"])
        return _kind({"type": node["pythonClassName"], "content": content})
    if "featuresDict" in node:
        return "featuresdict", node["featuresDict"].get("features", {})
    kinds = ("sequence", "text", "classLabel", "tensor", "image")
    return next(((kind.lower(), node[kind]) for kind in kinds if kind in node), ("", None))


def _tensor(content: Any, *, is_image: bool) -> Tensor | None:
    sides = content.get("shape") or []
    sides = sides.get("dimensions", []) if isinstance(sides, dict) else sides
    shape = tuple(-1 if side is None else int(side) for side in sides)
    dtype = content.get("dtype", "uint8")
    if is_image:
        return Tensor(dtype=np.dtype(dtype).name, shape=shape, encoding="image")
    if dtype in ("string", "str", "object"):
        return Tensor(dtype="string", shape=shape)
    encoding = (content.get("encoding") or "none").lower()
    known = NUMBERS.fullmatch(dtype) and encoding in ("none", "bytes", "zlib")
    is_fixed = min(shape, default=1) > 0
    return Tensor(dtype=dtype, shape=shape, encoding=encoding) if known and is_fixed else None
