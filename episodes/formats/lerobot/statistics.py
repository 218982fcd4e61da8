"""The statistics that a dataset declares for its columns, which trainers normalise by."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

import numpy as np

from episodes.formats.errors import NotRead, Shortage, Unreadable, reading
from episodes.formats.lerobot.catalogue import LIMIT_MB, Entry
from episodes.formats.lerobot.info import Feature
from episodes.formats.lerobot.layout import Layout
from episodes.formats.moments import LARGEST, Moments
from episodes.formats.parquet import Floats, open_parquet
from inputs.errors import BadInput
from inputs.text import read_text

MOMENTS = ("min", "max", "mean", "std")
QUANTILES = ("q01", "q10", "q50", "q90", "q99")
# The share by which rounding may put a mean outside its own range.
ROUNDING = 1e-3
ENTRIES_AT_ONCE = 256

Record = tuple[int | None, Any]
"""An episode's number, or None for the whole dataset, and its statistics by column."""


class Flaw(Enum):
    """What is wrong with a column's statistics, whatever its rows hold."""

    INCOMPLETE = "lack a min, max, mean or std"
    SHAPE = "do not have the shape of the column"
    NOT_FINITE = "are not all finite numbers"
    NEGATIVE = "give a negative std"
    IMPOSSIBLE = "put the mean outside their own min and max, as no rows could"


@dataclass
class Declared:
    """What one file says, or all the files that list the episodes."""

    file: str
    by_episode: bool
    unreadable: str = ""
    entries: int = 0
    moments: defaultdict[str, dict[int | None, Moments]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    """By column and episode, for the signals whose statistics have no flaw."""
    flaws: Counter[tuple[str, Flaw]] = field(default_factory=Counter)


def declared_statistics(layout: Layout) -> Iterator[Declared]:
    for file in layout.files("meta/stats.json"):
        yield _collect(layout, Declared(file, by_episode=False), _whole(layout, file))
    if layout.info.shares_files:
        files = layout.files("meta/episodes/**/*.parquet")
        listed = Declared(layout.relative("meta/episodes"), by_episode=True)
        # The catalogue reports a list that cannot be read.
        if _collect(layout, listed, _columns(layout, files)).entries and not listed.unreadable:
            yield listed
    else:
        for file in layout.files("meta/episodes_stats.jsonl"):
            yield _collect(layout, Declared(file, by_episode=True), _lines(layout, file))


def _collect(layout: Layout, declared: Declared, records: Iterator[Record]) -> Declared:
    features = {
        name: feature
        for name, feature in layout.info.features.items()
        if feature.is_signal or feature.is_camera
    }
    try:
        for episode, columns in records:
            if not isinstance(columns, dict):
                raise Unreadable("It does not give statistics by column.")
            declared.entries += 1
            for name, feature in features.items():
                found = _moments(columns.get(name), feature)
                if isinstance(found, Flaw):
                    declared.flaws[name, found] += 1
                elif feature.is_signal:
                    declared.moments[name][episode] = found
    except Shortage:
        raise
    except (Unreadable, NotRead) as error:
        declared.unreadable = str(error)
    except (BadInput, ValueError, RecursionError):
        declared.unreadable = "It is not JSON, or is cut short."
    return declared


def _moments(given: Any, feature: Feature) -> Moments | Flaw:
    if not isinstance(given, dict) or any(given.get(key) is None for key in MOMENTS):
        return Flaw.INCOMPLETE
    keys = [*MOMENTS, *(key for key in QUANTILES if given.get(key) is not None)]
    try:
        table = np.array([given[key] for key in keys], dtype=np.float64)
    except (ValueError, TypeError, OverflowError):
        return Flaw.SHAPE
    if not _fits(table, feature):
        return Flaw.SHAPE
    if not (np.abs(table) < LARGEST).all():
        return Flaw.NOT_FINITE
    low, high, mean, std = table.reshape(len(keys), -1)[:4]
    if std.min() < 0:
        return Flaw.NEGATIVE
    slack = ROUNDING * np.maximum(np.abs(low), np.abs(high)) + 1e-6
    if (np.maximum(low - mean, mean - high) > slack).any():
        return Flaw.IMPOSSIBLE
    return Moments(low, high, mean, std, _count(given.get("count")))


def _fits(table: Floats, feature: Feature) -> bool:
    if feature.is_camera:
        return table.shape[1:] in ((3, 1, 1), (1, 1, 1))
    if not feature.shape or None in feature.shape:
        return bool(table.size)
    sides = [side or 1 for side in feature.shape]
    # For a column of matrices, LeRobot keeps either every cell or only the last axis.
    return table[0].size in (math.prod(sides), sides[-1])


def _count(given: Any) -> float | None:
    with suppress(TypeError, ValueError, OverflowError, IndexError):
        count = float(given[0] if isinstance(given, list) else given)
        return count if 0 < count < LARGEST else None
    return None


def _text(layout: Layout, file: str) -> str:
    with reading(layout.root / file, kind="text"):
        return read_text(layout.root / file, limit_mb=LIMIT_MB)


def _whole(layout: Layout, file: str) -> Iterator[Record]:
    yield None, json.loads(_text(layout, file))


def _lines(layout: Layout, file: str) -> Iterator[Record]:
    for line in filter(str.strip, _text(layout, file).split("\n")):
        fields = json.loads(line)
        if not isinstance(fields, dict) or (index := _index(fields)) is None:
            raise Unreadable("An entry has no episode_index.")
        yield index, fields.get("stats")


def _columns(layout: Layout, files: list[str]) -> Iterator[Record]:
    for file in files:
        with open_parquet(layout.root / file) as table:
            names = [name for name in table.schema_arrow.names if name.startswith("stats/")]
            if not names:
                continue
            wanted = ["episode_index", *names]
            for batch in table.iter_batches(ENTRIES_AT_ONCE, columns=wanted, use_threads=False):
                for fields in batch.to_pylist():
                    columns: defaultdict[str, dict[str, Any]] = defaultdict(dict)
                    for name in names:
                        column, _, key = name.removeprefix("stats/").rpartition("/")
                        columns[column][key] = fields[name]
                    if (index := _index(fields)) is not None:
                        yield index, columns


def _index(fields: dict[str, Any]) -> int | None:
    return Entry(fields).integer("episode_index")
