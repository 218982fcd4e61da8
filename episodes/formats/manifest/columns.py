"""Choosing a signal's columns and its clock, whichever kind of file holds them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from episodes.formats.errors import Missing, NotRead, Unreadable
from episodes.formats.parquet import Floats
from episodes.formats.recording import MOST_CHANNELS
from episodes.formats.sources import Samples
from inputs.errors import suggestion
from inputs.tables import column_name

BOOKKEEPING = {"t", "time", "time_s", "timestamp", "frame", "frame_index", "index", "episode_index"}


@dataclass(frozen=True)
class Numbers:
    values: Floats
    names: list[str]
    stamps: Floats | None


def as_rows(data: Any) -> Floats:
    """A row a sample, however deeply each is nested. A null or empty sample is a row of NaN."""
    try:
        if isinstance(data, list) and any(row is None or row == [] for row in data):
            blank = np.full(np.shape(next((row for row in data if row), 0)), np.nan)
            data = [blank if row is None or row == [] else row for row in data]
        if isinstance(data, np.ndarray) and data.dtype.kind not in "biuf":
            raise TypeError(data.dtype)
        if np.ndim(data) and np.size(data) > MOST_CHANNELS * len(data):
            raise NotRead(f"It has more than the limit of {MOST_CHANNELS:,} channels.")
        values = np.array(data, dtype=np.float64)
        return values.reshape(len(values), -1) if len(values) else np.empty((0, 1))
    except (TypeError, ValueError, OverflowError) as error:
        raise Unreadable("It is not a list of numbers, or of rows of one length.") from error


def by_position(values: Floats, source: Samples) -> Numbers:
    if not len(values):
        return Numbers(values, [], None)
    names, clock = choose([str(index) for index in range(values.shape[1])], source, keyed=False)
    stamps = None if clock is None else values[:, int(clock)]
    return Numbers(values[:, list(map(int, names))], [], stamps)


def choose(
    headings: Sequence[str], source: Samples, *, keyed: bool = True
) -> tuple[list[str], str | None]:
    """The headings of the signal's columns, and of its clock."""
    spellings = {column_name(name): name for name in headings} | {name: name for name in headings}

    def heading(wanted: str | int) -> str:
        name = str(wanted)
        if found := spellings.get(name) or spellings.get(column_name(name)):
            return found
        if name.isdecimal() and int(name) < len(headings):
            return headings[int(name)]
        raise Missing(f"The file has no column {wanted!r}.{suggestion(name, headings)}")

    clock = None if source.time is None else heading(source.time)
    wanted = source.columns or ([source.key] if keyed and source.key else [])
    rest = [name for name in headings if name != clock and column_name(name) not in BOOKKEEPING]
    return list(map(heading, wanted)) or rest, clock


def joined(columns: Mapping[str, Floats], names: list[str], clock: str | None) -> Numbers:
    if not names:
        raise Missing("The file has no column but its clock.")
    if len({len(columns[name]) for name in names}) > 1:
        raise Unreadable("Its columns differ in length.")
    channels = [
        name if columns[name].shape[1] == 1 else f"{name}.{index}"
        for name in names
        for index in range(columns[name].shape[1])
    ]
    stamps = None if clock is None else columns[clock][:, 0]
    return Numbers(np.hstack([columns[name] for name in names]), channels, stamps)
