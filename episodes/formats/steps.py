"""What RLDS and Zarr have in common: named arrays with a row for each step of an episode."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from episodes.formats.episode import Log
from episodes.formats.errors import Missing, Unreadable
from episodes.formats.hdf5.reader import holds_pictures, is_signal
from episodes.formats.parquet import Floats
from episodes.formats.recording import Recording, Signal, signals_of
from episodes.formats.roles import is_outcome
from episodes.formats.roles.names import words_of

USUAL_FPS = 10


@dataclass(frozen=True)
class Series:
    """An array as it is declared, with the steps as its first dimension."""

    key: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @property
    def is_pictures(self) -> bool:
        # Diffusion Policy keeps its pictures as floats, under `img`.
        name = "image" if words_of(self.key) & {"img", "imgs"} else self.key
        return len(self.shape) > 2 and holds_pictures(name, self)

    @property
    def is_signal(self) -> bool:
        hidden = is_outcome(self.key) or "embedding" in words_of(self.key)
        return is_signal(self) and not hidden and not self.is_pictures


def recording(log: Log, values: Mapping[str, Floats], stamps: Floats | None = None) -> Recording:
    lengths = {len(rows) for rows in values.values()}
    if not any(lengths):
        raise Missing("The file holds no rows of this episode.")
    if len(lengths) > 1:
        raise Unreadable("Its arrays differ in length.")
    times = np.arange(lengths.pop(), dtype=np.float64) / (log.fps or 1)
    signals: dict[str, Signal] = {}
    for column in log.columns:
        signals.update(signals_of(column, times, values[column.name]))
    return Recording(times, signals, stamps)


def as_text(value: object) -> str:
    """A value as words that JSON and databases accept."""
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    return text.encode(errors="replace").decode().replace("\0", "").strip()
