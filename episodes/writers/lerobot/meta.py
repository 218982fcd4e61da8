"""What a new dataset says of itself, gathered as its episodes are written."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from math import prod
from typing import Any

from episodes.formats.lerobot.catalogue import POINTERS, Entry
from episodes.formats.parquet import Floats, matrix
from episodes.writers import spans
from episodes.writers.lerobot.annotations import moved_lists
from episodes.writers.lerobot.origins import SKIP, SOURCE_CLOCK, Origin, rows_of
from episodes.writers.lerobot.rows import Place, Plan, Take
from episodes.writers.lerobot.stats import Stats
from episodes.writers.pieces import Piece

Json = dict[str, Any]
DTYPES = {"timestamp": "float32", SKIP: "bool", SOURCE_CLOCK: "float64"}
COUNTERS = ("frame_index", "episode_index", "index", "task_index")
NUMBERS = ("float", "int", "uint", "bool")


@dataclass(frozen=True)
class Sample:
    """Some pixels of some of a camera's frames, with a column for each channel."""

    pixels: Floats
    frames: int


class Meta:
    def __init__(self, origin: Origin, plan: Plan, first: Piece) -> None:
        self.plan, self.shares_files = plan, origin.layout.info.shares_files
        self._origin, self.frames = origin, 0
        self._stats: dict[str, Stats] = {}
        recorded = {camera.name for camera in first.source.cameras}
        self.features: dict[str, Json] = {
            key: deepcopy(feature)
            for key, feature in origin.declared["features"].items()
            if feature.get("dtype") != "video" or key in recorded
        }
        self.features |= {name: self.features[shown] for name, shown in first.cameras.items()}
        for name in ("timestamp", *COUNTERS, *plan.added):
            scalar = {"dtype": DTYPES.get(name, "int64"), "shape": [1], "names": None}
            self.features.setdefault(name, scalar)
        fps = int(plan.fps) if plan.fps % 1 == 0 else plan.fps
        self.fps = fps
        for feature in self.features.values():
            for part in filter(None, (feature, feature.get("info"), feature.get("video_info"))):
                for key in {"fps", "video.fps"} & set(part):
                    part[key] = fps

    @property
    def videos(self) -> list[str]:
        return [key for key, feature in self.features.items() if feature.get("dtype") == "video"]

    def place(self, episode: int) -> Place:
        return Place(episode, self.frames)

    def describe(self, take: Take, samples: dict[str, Sample]) -> tuple[Json, Json]:
        """Count an episode in, and give its entry and its statistics."""
        self.frames += len(take.table)
        stats = {}
        for key, shape, rows, count in self._numbers(take, samples):
            self._stats.setdefault(key, Stats(shape)).add(rows, count)
            stats[key] = Stats(shape).add(rows, count).as_json()
        return _extras(take) | {"tasks": take.tasks, "length": len(take.table)}, stats

    def stats(self) -> Json:
        return {key: stats.as_json() for key, stats in self._stats.items()}

    def info(self, episodes: int) -> Json:
        return self._origin.declared | {
            "fps": self.fps,
            "total_episodes": episodes,
            "total_frames": self.frames,
            "total_tasks": len(self.plan.tasks),
            "splits": {"train": f"0:{episodes}"},
            "features": self.features,
        }

    def _numbers(
        self, take: Take, samples: dict[str, Sample]
    ) -> Iterator[tuple[str, list[int], Floats, int]]:
        for key, feature in self.features.items():
            if key in samples:
                yield (
                    key,
                    [samples[key].pixels.shape[1], 1, 1],
                    samples[key].pixels,
                    samples[key].frames,
                )
            elif key in take.table.column_names and str(feature.get("dtype")).startswith(NUMBERS):
                rows = matrix(take.table[key])
                shape = [side or 1 for side in feature.get("shape") or [1]]
                yield key, shape if prod(shape) == rows.shape[1] else [-1], rows, len(rows)


def _extras(take: Take) -> Json:
    """The episode's metadata, each field in the type that its source gave it."""
    piece, rows = take.piece, rows_of(take.piece)
    assert rows is not None
    typed = take.origin.catalogue.episodes.get(rows.episode_index, Entry()).fields
    fields = spans.metadata(piece, take.within)
    if piece.source.group:
        fields["group"] = piece.source.group
    if "robot_type" not in typed:
        fields.pop("robot_type", None)
    lists = {
        key: value
        for key, value in typed.items()
        if isinstance(value, list | dict) and key != "tasks" and not POINTERS.match(key)
    }
    if piece.is_retimed:
        frames = range(take.first, take.first + len(take.table))
        lists = moved_lists(lists, frames, take.origin.layout.info.fps, piece.speed)
    return lists | {
        key: typed[key] if str(typed.get(key, ())) == text else text for key, text in fields.items()
    }
