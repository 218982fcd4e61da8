"""An episode's subtasks as captions, from `language_persistent` or else from `subtask_index`."""

import math
from collections.abc import Mapping
from contextlib import suppress
from itertools import pairwise

import numpy as np

from episodes.formats.episode import Caption
from episodes.formats.errors import NotRead, Shortage, Unreadable
from episodes.formats.lerobot.catalogue import Entry
from episodes.formats.lerobot.layout import Layout
from episodes.formats.parquet import Floats, read_batches, scalars
from episodes.formats.sources import Rows

LANGUAGE, INDEX, CLOCK = "language_persistent", "subtask_index", "timestamp"
# Every row repeats all of its episode's language.
ROWS_AT_ONCE = 1024


def read_subtasks(layout: Layout, rows: Rows, texts: Mapping[int, str]) -> list[Caption]:
    features, fps = layout.info.features, layout.info.fps
    wanted = [key for key in (LANGUAGE, INDEX) if key in features and (texts or key != INDEX)]
    if not wanted:
        return []
    said: object = None
    count, parts = 0, dict[str, list[Floats]]({INDEX: [], CLOCK: []})
    try:
        for batch in read_batches(layout.root, rows, [*wanted, CLOCK], size=ROWS_AT_ONCE):
            if not count and len(batch) and LANGUAGE in batch.schema.names:
                said = batch[LANGUAGE][0].as_py()
            count += len(batch)
            for key in parts.keys() & batch.schema.names:
                parts[key].append(scalars(batch[key]))
    except Shortage:
        raise
    except (Unreadable, NotRead):
        # Reading the episode's signals tells what is wrong with the file.
        return []
    stamps = np.concatenate(parts[CLOCK]) if parts[CLOCK] else np.arange(count) / fps
    starts = _spoken(said, stamps, fps) or _indexed(parts[INDEX], texts)
    return [
        Caption(start_s=start / fps, end_s=stop / fps, text=text)
        for (start, text), (stop, _) in pairwise([*starts, (count, "")])
        if text and start < stop
    ]


def _spoken(said: object, stamps: Floats, fps: float) -> list[tuple[int, str]]:
    """The row at which each subtask begins. It lasts until the next one does."""
    timed = []
    for one in said if isinstance(said, list) else ():
        if isinstance(one, dict) and one.get("style") == "subtask":
            with suppress(KeyError, TypeError, ValueError):
                if math.isfinite(time_s := float(one[CLOCK])):
                    timed.append((time_s, "".join(Entry(one).texts("content")).strip()))
    clock = np.maximum.accumulate(np.nan_to_num(stamps, nan=-np.inf))
    timed.sort(key=lambda pair: pair[0])
    # Both are float32, so a subtask may seem to begin just after its first row.
    return [(int(np.searchsorted(clock, time_s - 0.01 / fps)), text) for time_s, text in timed]


def _indexed(parts: list[Floats], texts: Mapping[int, str]) -> list[tuple[int, str]]:
    indices = np.nan_to_num(np.concatenate([np.empty(0), *parts]), nan=-1)
    changes = np.flatnonzero(np.diff(indices, prepend=np.nan) != 0)
    return [(int(row), texts.get(int(indices[row]), "").strip()) for row in changes]
