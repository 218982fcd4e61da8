"""A feature's statistics, over any number of rows in bounded memory."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from episodes.formats.parquet import Floats

QUANTILES = {"q01": 0.01, "q10": 0.1, "q50": 0.5, "q90": 0.9, "q99": 0.99}
# Past this many numbers, quantiles come from an even sample of the rows.
MOST_KEPT = 4_000_000


class Stats:
    def __init__(self, shape: Sequence[int]) -> None:
        self._shape, self._count, self._rows, self._stride = shape, 0, 0, 1
        self._kept: list[Floats] = []
        self._size = 0
        self._mean = self._squares = np.zeros(1)
        self._least, self._most = np.array([np.inf]), np.array([-np.inf])

    def add(self, rows: Floats, count: int) -> "Stats":
        """Count these rows in. `count` is in frames, each of which may give many rows."""
        self._kept.append(rows[-self._rows % self._stride :: self._stride].copy())
        self._size += self._kept[-1].size
        if self._size > MOST_KEPT:
            self._kept, self._stride = [np.concatenate(self._kept)[::2].copy()], 2 * self._stride
            self._size = self._kept[0].size
        total, shift = self._rows + len(rows), rows.mean(0) - self._mean
        between = shift**2 * self._rows * len(rows) / total
        self._squares = self._squares + rows.var(0) * len(rows) + between
        self._mean = self._mean + shift * len(rows) / total
        self._least = np.minimum(self._least, rows.min(0))
        self._most = np.maximum(self._most, rows.max(0))
        self._rows, self._count = total, self._count + count
        return self

    def as_json(self) -> dict[str, Any]:
        quantiles = np.quantile(np.concatenate(self._kept), list(QUANTILES.values()), axis=0)
        found = {
            "min": self._least,
            "max": self._most,
            "mean": self._mean,
            "std": np.sqrt(self._squares / self._rows),
            **dict(zip(QUANTILES, quantiles, strict=True)),
        }
        shaped = {name: values.reshape(self._shape).tolist() for name, values in found.items()}
        return shaped | {"count": [self._count]}
