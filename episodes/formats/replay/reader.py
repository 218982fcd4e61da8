"""A replay buffer as episodes: the rows of each array in `data`, cut at `meta/episode_ends`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from episodes.formats.episode import Camera, Column, Dataset, Defect, Episode, Log
from episodes.formats.errors import NotRead, Shortage, Unreadable
from episodes.formats.hdf5.arrays import MOST_ROWS
from episodes.formats.hdf5.reader import CLOCK
from episodes.formats.hdf5.tree import DEEPEST
from episodes.formats.places import Place
from episodes.formats.replay.store import METADATA, StoredArray
from episodes.formats.replay.streams import numbers, seconds
from episodes.formats.replay.videos import with_videos
from episodes.formats.roles import is_outcome, role_of
from episodes.formats.roles.names import is_instruction
from episodes.formats.sources import Chunks, Grid, Range, is_relative
from episodes.formats.steps import USUAL_FPS, Series, as_text
from episodes.formats.stores import BUFFER, has_videos_beside
from inputs.errors import BadInput
from inputs.locations import Location, relative

ENDS = "meta/episode_ends"
# UMI keeps every frame of its GoPro, and is known by this array.
UMI_ARRAY, UMI_FPS = "robot0_demo_start_pose", 60


def read_replay_buffer(root: Location, folder: Location) -> Dataset:
    place, is_filmed = Place(root, folder), has_videos_beside(folder)
    if is_filmed and not place.holds(place.relative(BUFFER)):
        raise BadInput(f"{folder / BUFFER} is a link that leads outside the dataset.")
    buffer = _Buffer(Place(root, folder / BUFFER) if is_filmed else place)
    spans = list(pairwise([0, *buffer.ends]))
    episodes = [buffer.episode(place, index, rows) for index, rows in enumerate(spans)]
    episodes = with_videos(place, episodes) if is_filmed else episodes
    return Dataset(root, episodes, list(buffer.defects()))


@contextmanager
def _naming(path: Location) -> Iterator[None]:
    try:
        yield
    except Shortage:
        raise
    except (Unreadable, NotRead) as error:
        raise BadInput(f"{path}: {error}") from error


def _arrays(place: Place, path: str, depth: int = 0) -> Iterator[tuple[str, StoredArray]]:
    folder = place.folder / path
    if not place.holds(place.relative(path)):
        raise BadInput(f"{folder} is a link that leads outside the dataset.")
    if name := next((name for name in METADATA if (folder / name).is_file()), None):
        with _naming(folder / name):
            array = StoredArray(folder, name)
        if not array.is_group:
            _ensure_inside(place, folder)
            yield path, array
            return
    elif depth and not (folder / ".zgroup").is_file():
        raise BadInput(f"{folder} has no .zarray or zarr.json. A copy may have lost hidden files.")
    for child in sorted(one.name for one in folder.iterdir() if one.is_dir()):
        if depth < DEEPEST and child[0] != "." and is_relative(child) and child.isprintable():
            yield from _arrays(place, f"{path}/{child}", depth + 1)


def _ensure_inside(place: Place, folder: Location) -> None:
    if isinstance(folder, Path):
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_symlink() and not place.holds(relative(Path(entry), place.root)):
                    raise BadInput(f"{entry.path} is a link that leads outside the dataset.")
                if entry.is_dir(follow_symlinks=False):
                    _ensure_inside(place, Path(entry))


class _Buffer:
    def __init__(self, place: Place) -> None:
        self.place = place
        data = {path.removeprefix("data/"): one for path, one in _arrays(place, "data")}
        meta = dict(_arrays(place, "meta"))
        with _naming(place.folder / ENDS):
            self.ends = _ends(meta.get(ENDS))
        self.data = {key: array for key, array in data.items() if array.shape}
        self.notes = {
            path.removeprefix("meta/"): values
            for path, array in meta.items()
            if path != ENDS and (values := _one_each(array, len(self.ends)))
        }
        series = [Series(key, array.shape, array.dtype) for key, array in self.data.items()]
        self.pictures = [one.key for one in series if one.is_pictures]
        self.signals = [one.key for one in series if one.is_signal]
        self.texts = [k for k, a in self.data.items() if is_instruction(k) and a.dtype.hasobject]
        self.clock = next((key for key in self.signals if CLOCK.fullmatch(key.lower())), None)
        with _naming(place.folder):
            self.grids = {
                key: self.data[key].grid(place.relative(f"data/{key}"))
                for key in (*self.pictures, *self.signals)
            }
        if not self.grids.keys() - {self.clock}:
            raise BadInput(f"{place.folder / 'data'} holds no pictures or signals.")
        self.is_there = cache(lambda path: (place.root / path).is_file())

    def episode(self, dataset: Place, index: int, rows: Range) -> Episode:
        own = f"episode_{index:06d}"
        said = {key: values[index] for key, values in self.notes.items()}
        metadata = {key: text for key, text in said.items() if not is_instruction(key)}
        if not (fps := self._rate(rows)):
            fps = UMI_FPS if UMI_ARRAY in self.data else USUAL_FPS
            metadata["assumed_fps"] = f"{fps:g}"

        def source(keys: list[str], clock: str | None = None) -> Chunks:
            return Chunks(arrays={k: self.grids[k] for k in keys}, rows=rows, fps=fps, clock=clock)

        columns = [Column(name=key, role=role_of(key)) for key in self.signals if key != self.clock]
        log = Log(source=source(self.signals, self.clock), columns=columns, fps=fps)
        texts = [text for key, text in said.items() if is_instruction(key)]
        texts += [_first_text(self.data[key], rows) for key in self.texts]
        return Episode(
            root=self.place.root,
            name=dataset.relative(own),
            aliases=[own, str(index), dataset.relative(str(index))],
            instruction=next(filter(None, texts), ""),
            metadata=metadata,
            cameras=[
                Camera(name=key, source=source([key]), is_depth="depth" in key.lower())
                for key in self.pictures
            ],
            logs=[log] if columns else [],
            fps=fps,
            length=rows[1] - rows[0],
            defects=[defect for column in columns for defect in self._filled(column, rows)],
        )

    def _rate(self, rows: Range) -> float | None:
        if self.clock:
            with _unless_unread():
                steps = np.diff(seconds(numbers(self.data[self.clock], rows)[:, 0], self.clock))
                steps = steps[np.isfinite(steps) & (steps > 0)]
                return round(1 / float(np.median(steps)), 3) if len(steps) else None
        return None

    def _filled(self, column: Column, rows: Range) -> Iterator[Defect]:
        """Writers may leave out a chunk that is all zeros, so an absent one need not be lost."""
        grid: Grid = self.grids[column.name]
        files = [f"{grid.path}/{name}" for name in grid.chunks(rows)]
        absent = [path for path in files if not self.is_there(path)]
        if absent and column.role != "other":
            # One channel may rest at exactly zero. A whole pose does not, nor a whole attempt.
            is_wide = np.prod(self.data[column.name].chunks[1:]) > 1
            is_lost = is_wide and (column.role == "state" or absent == files)
            yield Defect(
                check="missing_stream",
                level="flag" if is_lost else "note",
                stream=column.name,
                message="Some of its chunks are not stored, so those rows read as the fill value.",
                expected="A file for each chunk, unless all of its values are the fill value.",
                remedy="Copy the buffer again if the rows were recorded.",
                file=absent[0],
            )

    def defects(self) -> Iterator[Defect]:
        for key, array in self.data.items():
            if array.shape[0] > self.ends[-1] and not is_outcome(key):
                yield Defect(
                    stream=key,
                    message=f"It has {array.shape[0]:,} rows, but the last episode ends at row "
                    f"{self.ends[-1]:,}.",
                    expected="As many rows as the last of episode_ends.",
                    remedy="Add the last episode to episode_ends, or cut off its rows.",
                    file=self.place.relative(f"data/{key}"),
                )


def _ends(array: StoredArray | None) -> list[int]:
    if array is None or len(array.shape) != 1 or array.dtype.kind not in "iu":
        raise Unreadable("It is not a list of whole numbers.")
    if array.shape[0] > MOST_ROWS:
        raise NotRead(f"It lists more than the limit of {MOST_ROWS:,} episodes.")
    ends = array.rows(0, array.shape[0]).astype(np.int64)
    lengths = np.diff(ends, prepend=0)
    if not ends.any():
        raise Unreadable("It lists no episodes, or its chunk is absent.")
    if lengths.min() < 0:
        raise Unreadable(f"Episode {lengths.argmin()} ends before it starts.")
    if lengths.max() > MOST_ROWS:
        raise NotRead(f"An episode has more than the limit of {MOST_ROWS:,} rows.")
    return [int(end) for end in ends]


@contextmanager
def _unless_unread() -> Iterator[None]:
    """Pass over what only describes an episode. Reading its streams reports any fault."""
    with suppress(Unreadable):
        try:
            yield
        except Shortage:
            raise
        except NotRead:
            pass


def _one_each(array: StoredArray, count: int) -> list[str]:
    if array.shape == (count,):
        with _unless_unread():
            return [as_text(value) for value in array.rows(0, count).tolist()]
    return []


def _first_text(array: StoredArray, rows: Range) -> str:
    with _unless_unread():
        return as_text(next(iter(array.rows(rows[0], rows[0] + 1).ravel().tolist()), ""))
    return ""
