"""An RLDS dataset as episodes: one for each record of each split."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from episodes.formats.episode import Camera, Column, Dataset, Defect, Episode, Log
from episodes.formats.errors import NotRead, Shortage, Unreadable
from episodes.formats.hdf5.attributes import LONGEST_VALUE
from episodes.formats.pictures import decoded
from episodes.formats.places import Place
from episodes.formats.rlds.description import STEPS, read_features, read_info
from episodes.formats.rlds.records import Example, LostPlace, open_shard, values_of
from episodes.formats.rlds.streams import count_steps
from episodes.formats.roles import is_outcome, role_of
from episodes.formats.roles.names import is_instruction
from episodes.formats.sources import Record, Tensor
from episodes.formats.steps import USUAL_FPS, Series, as_text
from inputs.errors import BadInput
from inputs.locations import Location, relative

VERSION = re.compile(r"\d+\.\d+\.\d+")
BOOKKEEPING = ("is_first", "is_last")
# RLDS has no place for a rate. These are the authors' own, by how a dataset's name begins.
KNOWN_FPS = {"bridge": 5, "droid": 15, "fractal": 3}
# RLDS names no channels either. BridgeData's state is a pose, and its action a change of pose.
POSE = ("x", "y", "z", "roll", "pitch", "yaw")
BRIDGE_CHANNELS = {
    "observation/state": [*POSE, "gripper"],
    "action": [*(f"delta_{axis}" for axis in POSE), "gripper"],
}
# Where a record starts, if that is known, and what it holds, if it is sound.
Found = tuple[int | None, Example | None]


def read_rlds(root: Location, folder: Location) -> Dataset:
    place = Place(root, folder)
    info = read_info(folder / "dataset_info.json")
    reader = _Reader(info.name, read_features(folder / "features.json"))
    dataset = Dataset(root, [], list(reader.unread(place.relative("features.json"))))
    prefix = _prefix(root, folder)
    for split, shards in info.splits.items():
        first = len(dataset.episodes)
        for file, declared in shards.items():
            path, count = place.relative(file), 0
            if not place.holds(path):
                raise BadInput(f"{root / path} is a link that leads outside the dataset.")
            for count, (offset, example) in enumerate(_records(root / path, declared), start=1):
                index = len(dataset.episodes) - first
                own = f"episode_{index:06d}"
                record = Record(path=path, number=count - 1, offset=offset, fps=reader.fps)
                blank = Episode(
                    root=root,
                    name=(prefix / split / own).as_posix(),
                    aliases=[f"{split}/{own}", f"{split}/{index}", own, str(index)],
                    metadata={"split": split, "assumed_fps": f"{reader.fps:g}"},
                )
                dataset.episodes.append(reader.episode(blank, record, example))
            if count > declared:
                dataset.defects.append(_surplus(path, count, declared))
    if not dataset.episodes:
        raise BadInput(f"{folder / 'dataset_info.json'} declares no episodes.")
    return dataset


def _prefix(root: Location, folder: Location) -> PurePosixPath:
    """A version's folder is part of a name only where there are several versions."""
    prefix = PurePosixPath(relative(folder, root))
    if VERSION.fullmatch(prefix.name):
        versions = [one for one in folder.parent.iterdir() if VERSION.fullmatch(one.name)]
        return prefix if len(versions) > 1 else prefix.parent
    return prefix


def _records(path: Location, declared: int) -> Iterator[Found]:
    """Every record that is there or is declared. Reading one that is not sound tells why."""
    offset, count, is_lost = 0, 0, False
    try:
        with open_shard(path) as shard:
            while offset < shard.size:
                end, example = shard.end_of(offset), None
                try:
                    example = shard.example(offset)
                except Shortage:
                    raise
                except (Unreadable, NotRead):
                    pass
                yield offset, example
                offset, count = end, count + 1
    except Shortage:
        raise
    except (Unreadable, NotRead) as error:
        is_lost = isinstance(error, LostPlace)
    for number in range(count, declared):
        yield None if is_lost and number > count else offset, None


class _Reader:
    def __init__(self, name: str, features: dict[str, Tensor | None]) -> None:
        self.fps = next((n for start, n in KNOWN_FPS.items() if name.startswith(start)), USUAL_FPS)
        self.skipped = [key for key, tensor in features.items() if tensor is None]
        self.features = {key: tensor for key, tensor in features.items() if tensor}
        self.instructions = [key for key, t in self.features.items() if _is_instruction(key, t)]
        self.pictures: dict[str, Tensor] = {}
        self.signals: dict[str, Tensor] = {}
        for whole, tensor in self.features.items():
            key = whole.removeprefix(STEPS)
            if key == whole or tensor.dtype == "string" or whole in self.instructions:
                continue
            series = Series(key, (0, *tensor.shape), np.dtype(tensor.dtype))
            if tensor.encoding == "image" or series.is_pictures:
                self.pictures[key] = tensor
            elif series.is_signal and key not in BOOKKEEPING:
                self.signals[key] = tensor
        named = BRIDGE_CHANNELS if name.startswith("bridge") else {}
        self.columns = [
            Column(
                name=key, role=role_of(key), channels=named.get(key, []) if t.shape == (7,) else []
            )
            for key, t in self.signals.items()
        ]
        if not self.pictures and not self.signals:
            raise BadInput(f"The steps of {name} hold no pictures or signals that can be read.")

    def unread(self, file: str) -> Iterator[Defect]:
        for key in self.skipped:
            if key.startswith(STEPS) and not is_outcome(key):
                yield Defect(
                    check="missing_stream",
                    level="note",
                    stream=key.removeprefix(STEPS),
                    message="It is not read: it is no picture, text or tensor of a fixed shape.",
                    expected="Pictures, text and tensors of a fixed shape.",
                    remedy="Store it as one of those if it should be checked.",
                    file=file,
                )

    def episode(self, blank: Episode, record: Record, example: Example | None) -> Episode:
        said = self._metadata(example) if example else {}
        pictures = {
            key: tensor
            for key, tensor in self.pictures.items()
            if not (example and _is_padding(key, said, example))
        }
        signals = record.model_copy(update={"tensors": self.signals})
        log = Log(source=signals, columns=self.columns, fps=self.fps)
        found = {
            "instruction": self._instruction(example) if example else "",
            "expects_instruction": bool(self.instructions and example),
            "metadata": said | blank.metadata,
            "cameras": [
                Camera(
                    name=key,
                    source=record.model_copy(update={"tensors": {key: tensor}}),
                    is_depth="depth" in key.lower(),
                )
                for key, tensor in pictures.items()
            ],
            "logs": [log] if self.columns else [],
            "fps": self.fps,
            "length": self._length(example) if example else None,
        }
        return blank.model_copy(update=found)

    def _length(self, example: Example) -> int:
        counts = Counter(
            count_steps(_held(example, STEPS + key), tensor)
            for key, tensor in (self.signals or self.pictures).items()
        )
        return counts.most_common(1)[0][0]

    def _instruction(self, example: Example) -> str:
        for key in self.instructions:
            values, tensor = _held(example, key), self.features[key]
            if tensor.dtype != "string":
                # Language Table pads the text's bytes with zeros, and stores them as integers.
                codes = values[: tensor.shape[0]]
                values = [bytes(code for code in codes if isinstance(code, int) and 0 < code < 256)]
            if text := next(filter(None, map(as_text, values)), ""):
                return text
        return ""

    def _metadata(self, example: Example) -> dict[str, str]:
        said = {}
        for key, tensor in self.features.items():
            is_plain = tensor.encoding == "none" and key not in self.instructions
            if is_plain and not key.startswith(STEPS) and len(values := _held(example, key)) == 1:
                text = as_text(bool(values[0]) if tensor.dtype == "bool" else values[0])
                if 0 < len(text) <= LONGEST_VALUE:
                    said[as_text(key.removeprefix("episode_metadata/"))] = text
        return said


def _is_padding(key: str, said: dict[str, str], example: Example) -> bool:
    """BridgeData fills a camera that an episode lacks with black, and says that it lacks it.

    Some copies say so of cameras that they have, so the pictures must agree.
    """
    if said.get(f"has_{_last(key)}") != "False":
        return False
    cells = set(_held(example, STEPS + key))
    picture = decoded(0, cells.pop()).picture if len(cells) == 1 else None
    return picture is not None and not picture.to_ndarray(format="rgb24").any()


def _is_instruction(key: str, tensor: Tensor) -> bool:
    is_codes = tensor.dtype == "int32" and len(tensor.shape) == 1 and _last(key) == "instruction"
    return is_codes or (
        tensor.dtype == "string" and is_instruction(_last(key).removeprefix("natural_"))
    )


def _held(example: Example, key: str) -> Sequence[Any]:
    return values_of(example, key) if key in example else ()


def _last(key: str) -> str:
    return key.rpartition("/")[2]


def _surplus(path: str, count: int, declared: int) -> Defect:
    return Defect(
        message=f"The file holds {count:,} episodes, but {declared:,} are declared.",
        expected="As many episodes as shardLengths says.",
        remedy="Correct shardLengths in dataset_info.json.",
        file=path,
    )
