"""Planted copies on disk. A case depends on its seed, kind and number, and on nothing else."""

import inspect
import zlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from planting.cache import code_digest, digest, once
from planting.fault import Draw, Unsuitable
from planting.faults import KINDS, NAMED_BY
from planting.rigs import load

ATTEMPTS = 300


class Case(BaseModel):
    kind: str
    rig: str
    source: str
    interval: tuple[float, float] | None
    details: dict[str, Any]
    folder: Path = Path()

    @property
    def check(self) -> str:
        return NAMED_BY.get(self.kind, self.kind)


def plant(data: Path, cache: Path, seed: int, kind: str, number: int, rigs: Sequence[str]) -> Case:
    version = digest(code_digest(KINDS[kind], load), inspect.getsource(_plant), rigs)
    place = cache / f"seed-{seed}" / kind / f"{number:02d}-{version}"
    once(place, partial(_plant, data, seed, kind, number, rigs))
    case = Case.model_validate_json((place / "case.json").read_text())
    return case.model_copy(update={"folder": place / "dataset"})


def untouched(data: Path, cache: Path, name: str) -> list[Path]:
    """The datasets that hold a rig's episodes as they were recorded."""
    rig = load(data, name)
    if rig.dataset:
        return [rig.dataset]
    place = cache / "untouched" / f"{name}-{code_digest(load)}"
    return [once(place / take.name, partial(rig.write, take)) for take in rig.takes]


def _plant(
    data: Path, seed: int, kind: str, number: int, rigs: Sequence[str], folder: Path
) -> None:
    planter = KINDS[kind]
    lap, position = divmod(number, len(rigs))
    name = rigs[position]
    rig = load(data, name)
    rng = np.random.default_rng([seed, zlib.crc32(kind.encode()), number])
    # Short takes cost less to encode and to measure.
    odds = np.array([1 / take.length for take in rig.takes])
    for _ in range(ATTEMPTS):
        index = rng.choice(len(odds), p=odds / odds.sum())
        take, neighbour = rig.takes[index], rig.takes[(index + 1) % len(odds)]
        try:
            planted = planter(take, Draw(rng, seed + lap + position, neighbour))
        except Unsuitable:
            continue
        rig.write(planted.take, folder / "dataset")
        case = Case(
            kind=kind,
            rig=name,
            source=take.name,
            interval=planted.interval,
            details=planted.details,
        )
        (folder / "case.json").write_text(case.model_dump_json(exclude={"folder"}))
        return
    raise Unsuitable(f"No take of {name} suits {kind} (seed {seed}, case {number}).")
