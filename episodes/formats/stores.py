"""Recognising a folder of RLDS or Zarr, without importing what reads it."""

import os
from pathlib import Path

from inputs.locations import Location


def is_rlds(folder: Location) -> bool:
    return _exists(folder / "features.json") and _exists(folder / "dataset_info.json")


def is_replay_buffer(folder: Location) -> bool:
    return _exists(folder / "meta/episode_ends") and _exists(folder / "data")


def _exists(path: Location) -> bool:
    # Unlike Path.exists, this does not raise for a folder that may not be entered.
    return os.path.lexists(path) if isinstance(path, Path) else path.exists()
