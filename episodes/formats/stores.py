"""Recognising a folder of RLDS or Zarr, without importing what reads it."""

import os
from pathlib import Path

from inputs.locations import Location

# What Diffusion Policy's recorder for real robots writes into one folder.
BUFFER, VIDEOS = "replay_buffer.zarr", "videos"


def is_rlds(folder: Location) -> bool:
    return _is_file(folder / "features.json") and _is_file(folder / "dataset_info.json")


def is_replay_buffer(folder: Location) -> bool:
    return _is_buffer(folder) or has_videos_beside(folder)


def has_videos_beside(folder: Location) -> bool:
    return _is_buffer(folder / BUFFER) and _is_folder(folder / VIDEOS)


def _is_buffer(folder: Location) -> bool:
    return _is_folder(folder / "meta/episode_ends") and _is_folder(folder / "data")


# Unlike Path's own methods, these do not raise for a folder that may not be entered.
def _is_file(path: Location) -> bool:
    return os.path.lexists(path) if isinstance(path, Path) else path.is_file()


def _is_folder(path: Location) -> bool:
    return os.path.lexists(path) if isinstance(path, Path) else path.is_dir()
