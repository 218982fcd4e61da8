"""A piece's rows: cut, renumbered, and otherwise as they were."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from episodes.formats import Unreadable
from episodes.formats.parquet import Floats, open_parquet, read_batches, scalars
from episodes.formats.sources import Images
from episodes.writers import spans
from episodes.writers.lerobot import subtasks
from episodes.writers.lerobot.annotations import PERSISTENT, Cut, moved_columns
from episodes.writers.lerobot.origins import (
    ADDED,
    MODALITY,
    SKIP,
    SOURCE_CLOCK,
    SUBTASK,
    Origin,
    Origins,
    rows_of,
)
from episodes.writers.pieces import Piece, Span
from episodes.writers.staging import naming

# The official loader's, between a row's timestamp and its frame's.
TOLERANCE_S = 1e-4


@dataclass(frozen=True)
class Plan:
    """What all of a dataset's episodes must share."""

    fps: float
    added: tuple[str, ...]
    keep_clock: bool
    # LeRobot's converter joins a camera's files, and fails unless they count time alike. So
    # a source's own files are copied only if none will be made, or come from another source.
    verbatim: bool
    # Each task's new index, given as it is first met.
    tasks: dict[str, int] = field(default_factory=dict)
    # The same for subtasks. LeRobot takes an index for a position, so -1 would be the last one,
    # and rows that have none get an empty text.
    subtasks: dict[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, pieces: Sequence[Piece], origins: Origins, *, keep_clock: bool) -> "Plan":
        needed = {key for p in pieces for key in ADDED if key in origins.of(p).layout.info.features}
        if any(spans.masks(piece, spans.kept(piece)) for piece in pieces):
            needed.add(SKIP)
        if not keep_clock and any(_is_uneven(piece, origins.of(piece)) for piece in pieces):
            needed.add(SOURCE_CLOCK)
        if subtasks.are_rewritten(pieces, origins):
            needed.add(SUBTASK)
        edited = any(piece.is_retimed or piece.cameras for piece in pieces)
        verbatim = not edited and len({piece.source.root for piece in pieces}) == 1
        fps = origins.of(pieces[0]).fps(pieces[0])
        return cls(fps, tuple(sorted(needed)), keep_clock, verbatim)


@dataclass(frozen=True)
class Place:
    episode: int
    first_row: int


@dataclass(frozen=True)
class Take:
    piece: Piece
    origin: Origin
    table: pa.Table
    tasks: list[str]
    # The source's first row that is kept.
    first: int

    @property
    def within(self) -> Span:
        fps = self.origin.layout.info.fps
        return self.first / fps, (self.first + len(self.table)) / fps

    def first_frame(self, camera: str) -> int:
        return self.first + _lag(self.piece, self.origin, camera)


def cut(piece: Piece, origin: Origin, plan: Plan, place: Place) -> Take:
    source, fps = _read(piece), origin.layout.info.fps
    start_s, end_s = piece.span or (0, len(source) / fps)
    lags = [0, *(_lag(piece, origin, camera) for camera in piece.lags_s)]
    first = max(math.ceil((start_s - TOLERANCE_S) * fps), -min(lags))
    count = min(math.ceil((end_s - TOLERANCE_S) * fps), len(source) - max(lags)) - first
    if count < 1:
        raise Unreadable("No row is left in the stretch that is kept.")
    table, numbers = source.slice(first, count), np.arange(count)
    tasks = _tasks(piece, origin, table)
    new: dict[str, Any] = {
        "frame_index": numbers,
        "episode_index": np.full(count, place.episode),
        "index": numbers + place.first_row,
        "task_index": [plan.tasks.setdefault(task, len(plan.tasks)) for task in tasks],
        **_clocks(piece, table, plan, is_cut=first > 0),
    }
    for name, texts in _annotated(piece, origin, table):
        new[name] = [plan.tasks.setdefault(text, len(plan.tasks)) for text in texts]
    stamps = _stamps(source)
    stamps = np.arange(len(source)) / fps if stamps is None else stamps
    if (
        piece.is_retimed
        or piece.cameras
        or not np.array_equal(stamps, np.float32(new["timestamp"]))
    ):
        moving = Cut(first, stamps, new["timestamp"])
        new |= dict(moved_columns(source, moving, piece.new_camera_names))
    for camera in piece.source.cameras:
        if isinstance(images := spans.camera_for(piece, camera.name).source, Images):
            shifted = first + _lag(piece, origin, camera.name)
            new[camera.name] = source[images.column].slice(shifted, count)
    if SKIP in plan.added:
        times = numbers * piece.speed / fps + TOLERANCE_S
        masked = spans.masks(piece, (first / fps, (first + count) / fps))
        new[SKIP] = np.any([times < 0, *((a <= times) & (times < b) for a, b in masked)], axis=0)
    for name, values in new.items():
        table = _with(table, name, values)
    if SUBTASK in plan.added:
        texts = subtasks.texts_of(piece, origin, table, first)
        indexes = [plan.subtasks.setdefault(text, len(plan.subtasks)) for text in texts]
        table = _with(table, SUBTASK, indexes)
        if PERSISTENT in table.column_names and subtasks.has_new_subtasks(piece):
            said = subtasks.spoken(table[PERSISTENT], texts, new["timestamp"])
            table = _with(table, PERSISTENT, said)
    return Take(piece, origin, table, list(dict.fromkeys(tasks)), first)


def typed(column: pa.ChunkedArray, kind: pa.DataType, *, safe: bool = True) -> pa.ChunkedArray:
    # pyarrow corrupts a slice of structs when it casts one, even to its own type.
    return column if column.type == kind else column.cast(kind, safe=safe)


def _read(piece: Piece, columns: Sequence[str] | None = None) -> pa.Table:
    rows = rows_of(piece)
    assert rows is not None
    with naming(piece, next(log for log in piece.source.logs if log.source == rows)):
        with open_parquet(piece.source.root / rows.path) as file:
            schema = file.schema_arrow
        batches = list(read_batches(piece.source.root, rows, columns or schema.names, size=256))
        if not sum(map(len, batches)):
            raise Unreadable("The file holds no rows of this episode.")
    table = pa.Table.from_batches(batches)
    return table.select([name for name in schema.names if name in table.column_names])


def _stamps(table: pa.Table) -> Floats | None:
    return scalars(table["timestamp"]) if "timestamp" in table.column_names else None


def _is_uneven(piece: Piece, origin: Origin) -> bool:
    stamps = _stamps(_read(piece, ["timestamp"]))
    if stamps is None:
        return False
    even = np.arange(len(stamps)) / origin.layout.info.fps
    return not np.allclose(stamps, even, rtol=1e-6, atol=TOLERANCE_S)


def _clocks(piece: Piece, table: pa.Table, plan: Plan, *, is_cut: bool) -> dict[str, Floats]:
    even, stamps = np.arange(len(table)) / plan.fps, _stamps(table)
    stamps = even if stamps is None else stamps
    if plan.keep_clock and piece.speed == 1:
        return {"timestamp": stamps - stamps[0] * is_cut}
    is_new = SOURCE_CLOCK in plan.added and SOURCE_CLOCK not in table.column_names
    return {"timestamp": even} | ({SOURCE_CLOCK: stamps} if is_new else {})


def _tasks(piece: Piece, origin: Origin, table: pa.Table) -> list[str]:
    """Row by row, since a task may change within an episode."""
    if piece.instruction is not None:
        return [piece.instruction] * len(table)
    has_column = "task_index" in table.column_names
    indexes = scalars(table["task_index"]) if has_column else None
    if indexes is None:
        return [piece.source.instruction] * len(table)
    return [origin.catalogue.tasks.get(i, piece.source.instruction) for i in indexes.tolist()]


def _annotated(piece: Piece, origin: Origin, table: pa.Table) -> Iterator[tuple[str, list[str]]]:
    """GR00T's annotation columns hold indexes into the tasks. Each with its rows' texts."""
    if MODALITY not in origin.tables or "task_index" not in table.column_names:
        return
    known, own = origin.catalogue.tasks, scalars(table["task_index"])
    for name in table.column_names:
        indexes = scalars(table[name]) if name.startswith("annotation.") else None
        if indexes is not None and set(indexes.tolist()) <= known.keys():
            is_the_task = own is not None and np.array_equal(indexes, own)
            texts = [known[index] for index in indexes.tolist()]
            yield name, _tasks(piece, origin, table) if is_the_task else texts


def _lag(piece: Piece, origin: Origin, camera: str) -> int:
    return round(piece.lags_s.get(camera, 0) * origin.layout.info.fps)


def _with(table: pa.Table, name: str, values: Any) -> pa.Table:
    """In the column's own type, which for some writers is a list of one number."""
    column = values if isinstance(values, pa.ChunkedArray) else pa.array(values)
    if name not in table.column_names:
        return table.append_column(name, column.cast("float32") if name == "timestamp" else column)
    own = table.schema.field(name)
    if pa.types.is_nested(own.type) and not pa.types.is_nested(column.type):
        column = pa.FixedSizeListArray.from_arrays(column, 1)
    return table.set_column(
        table.column_names.index(name), own, typed(column, own.type, safe=False)
    )
