"""An HDF5 file as episodes: one for the file, or one for each of its `demo_N` groups."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any

import h5py
import numpy as np

from episodes.formats.episode import Camera, Column, Defect, Episode, Log
from episodes.formats.errors import (
    NoEpisode,
    NotDownloaded,
    NotRead,
    Shortage,
    Unreadable,
    ensure_damage,
)
from episodes.formats.hdf5 import tree
from episodes.formats.hdf5.arrays import as_bytes, seconds
from episodes.formats.hdf5.attributes import attributes, declared_rate, instruction
from episodes.formats.hdf5.egodex import is_egodex, read_egodex, unread_egodex
from episodes.formats.pairs import VIDEO
from episodes.formats.pictures import BY_CHANNELS, MOST_PIXELS, codec_of
from episodes.formats.recording import MOST_CHANNELS
from episodes.formats.roles import is_outcome, role_of
from episodes.formats.roles.names import is_instruction, words_of
from episodes.formats.sources import Arrays, Stack

DEMO = re.compile(r"(?:demo|episode|traj)_(\d{1,9})")
CLOCK = re.compile(r"(.*/)?(time|timestamps?)(_[mun]?s)?")
ALOHA_FPS, ROBOMIMIC_FPS = 50, 20
ALOHA_ARM = ("waist", "shoulder", "elbow", "forearm_roll", "wrist_angle", "wrist_rotate", "gripper")
ALOHA_JOINTS = [f"{side}_{joint}" for side in ("left", "right") for joint in ALOHA_ARM]
PICTURE_WORDS = {"image", "images", "rgb", "depth", "cam", "camera"}
SMALLEST_SIDE = 8
NAMED_ARRAYS = 5


def read_hdf5(blank: Episode, path: str, video: str | None = None) -> list[Episode]:
    """Read an HDF5 file, with its video if it is EgoDex's.

    `blank` has its name, and what `metadata.csv` says of it.
    """
    why = ""
    try:
        with tree.open_hdf5(blank.root / path) as file:
            if is_egodex(file):
                video = video or PurePosixPath(path).with_suffix(VIDEO).as_posix()
                return [read_egodex(blank, path, video, file)]
            if not video:
                return list(_demos(blank, path, file)) or [_whole(blank, path, file)]
    except (Unreadable, NotDownloaded):
        pass
    except Shortage:
        raise
    except NotRead as error:
        why = str(error)
    unread = unread_egodex(blank, path, video) if video else _unread(blank, Arrays(path=path))
    return [unread.model_copy(update={"not_read": why})]


def _unread(blank: Episode, source: Arrays) -> Episode:
    """Reading its one log tells what is wrong with it."""
    return blank.model_copy(update={"logs": [Log(source=source, columns=[])]})


def _whole(blank: Episode, path: str, file: h5py.File) -> Episode:
    episode = _episode(blank, Arrays(path=path), file, attributes(file), ALOHA_FPS)
    roles = {column.role for log in episode.logs for column in log.columns}
    if episode.cameras or roles - {"other"}:
        return episode
    found = [f"{k} {'(a link)' if a is None else a.shape}" for k, a in tree.arrays(file).items()]
    more = f" and {len(found) - NAMED_ARRAYS:,} more" if found[NAMED_ARRAYS:] else ""
    contents = ", ".join(found[:NAMED_ARRAYS]) or "no arrays"
    raise NoEpisode(f"no pictures, state or action. It holds {contents}{more}.")


def _demos(blank: Episode, path: str, file: h5py.File) -> Iterator[Episode]:
    data = tree.child(file, "data")
    parent = data if isinstance(data, h5py.Group) else file
    said = attributes(file, parent)
    position = 0
    for _, name in sorted((int(m[1]), m[0]) for n in parent if (m := DEMO.fullmatch(str(n)))):
        own = blank.model_copy(update={"name": f"{blank.name}/{name}", "aliases": [name]})
        source = Arrays(path=path, group=f"{parent.name.rstrip('/')}/{name}")
        try:
            group = tree.find(file, source.group)
            own = _episode(own, source, group, said | attributes(group), ROBOMIMIC_FPS, position)
        except Shortage:
            raise
        except NotRead as error:
            own = own.model_copy(update={"length": None, "not_read": str(error)})
        except (Unreadable, OSError, AttributeError, *tree.DAMAGE) as error:
            ensure_damage(error)
            own = own.model_copy(update={"length": None})
        if not own.cameras and not own.logs:
            own = _unread(own, source.model_copy(update={"within": (position, position + 1)}))
        position += own.length or 1
        yield own


def _episode(
    blank: Episode,
    source: Arrays,
    group: h5py.Group,
    said: Mapping[str, str],
    usual_fps: float,
    position: int | None = None,
) -> Episode:
    listed = {
        k: array for k, array in tree.arrays(group).items() if not _is_left_out(k, array, position)
    }
    present = {key: array for key, array in listed.items() if array is not None}
    series = {key: array for key, array in present.items() if array.shape}
    pictures = [key for key, array in series.items() if holds_pictures(key, array)]
    signals = [key for key, array in series.items() if key not in pictures and is_signal(array)]
    leading = [key for key in signals if role_of(key) != "other"] or pictures
    length = next(iter(Counter(len(series[key]) for key in leading).most_common(1)), (0, 0))[0]
    clocks = [key for key in signals if CLOCK.fullmatch(key.lower())]
    clock = next((key for key in clocks if len(series[key]) == length), None)
    fps = declared_rate(said) or (_measured_rate(series[clock]) if clock else None)
    elsewhere = [key for key in listed if key not in present]
    needed = [key for key in elsewhere if role_of(key) != "other" or words_of(key) & PICTURE_WORDS]
    metadata = {key: text for key, text in said.items() if not is_instruction(key)}
    if fps is None:
        fps, metadata["assumed_fps"] = usual_fps, f"{usual_fps:g}"
    if position is not None:
        source = source.model_copy(update={"within": (position, position + (length or 1))})
    columns = [_column(key, series) for key in signals if key not in clocks]
    in_step = [column for column in columns if len(series[column.name]) == length]
    timed = source.model_copy(update={"clock": clock})
    logs = [Log(source=timed, columns=in_step, fps=fps)] if in_step else []
    logs += [
        Log(name=column.name, source=source, columns=[column], fps=fps)
        for column in columns
        if column.role != "other" and column not in in_step
    ]
    found = {
        "instruction": blank.instruction or instruction(said, present),
        "group": blank.group or metadata.pop("group", ""),
        "metadata": metadata | blank.metadata,
        "cameras": [
            Camera(
                name=key,
                source=Stack(arrays=source, key=key, fps=fps, **_storage(key, series[key], said)),
                is_depth="depth" in key.lower(),
            )
            for key in pictures
        ],
        "logs": logs,
        "fps": fps,
        "length": length,
        "defects": [_elsewhere(key, source.path) for key in elsewhere if key not in needed],
        "not_read": f"The array {needed[0]}: {tree.ELSEWHERE}" if needed else "",
    }
    return blank.model_copy(update=found)


def _storage(key: str, array: h5py.Dataset, said: Mapping[str, str]) -> dict[str, Any]:
    """How the pictures differ from what their authors' tools show, by the marks of those tools."""
    # Mobile ALOHA hands RGB to OpenCV's encoder, which takes it for BGR, and decodes it likewise.
    is_compressed = said.get("compress", "").lower() in ("true", "1") and array.ndim <= 2
    return {
        # LIBERO stores what OpenGL renders. robomimic turns it first, and has no such attribute.
        "upside_down": said.get("macros_image_convention") == "opengl",
        "bgr": is_compressed and key.startswith("observations/images/"),
    }


def _is_left_out(key: str, array: h5py.Dataset | None, position: int | None) -> bool:
    # A demo's `states` is the simulator's own, with every object in it.
    simulated = key == "states" and position is not None
    outcome = is_outcome(key) and not (array and array.shape and holds_pictures(key, array))
    return simulated or outcome or key.startswith(("next_obs", "compress_len"))


def holds_pictures(key: str, array: h5py.Dataset) -> bool:
    named, sides = bool(words_of(key) & PICTURE_WORDS), array.shape[1:]
    if len(sides) <= 1:
        if not (array.dtype.kind in "OSV" or (sides and array.dtype == np.uint8)):
            return False
        if array.parent.name.endswith("images"):
            return True
        tree.ensure_filters(array)
        fits = len(array) and array.nbytes <= MOST_PIXELS * len(array)
        return bool(fits and codec_of(as_bytes(array[0])) in ("mjpeg", "png"))
    if array.dtype.kind not in "uif" or not (named or array.dtype == np.uint8):
        return False
    if len(sides) == 2:
        return bool(min(sides) >= SMALLEST_SIDE)
    flat = sides[:2] if sides[-1] in BY_CHANNELS else sides[1:] if sides[0] in BY_CHANNELS else [0]
    return len(sides) == 3 and (min(flat) >= SMALLEST_SIDE or (min(flat) > 0 and named))


def is_signal(array: h5py.Dataset) -> bool:
    return array.dtype.kind in "biuf" and 0 < math.prod(array.shape[1:]) <= MOST_CHANNELS


def _measured_rate(clock: h5py.Dataset) -> float | None:
    tree.ensure_filters(clock)
    steps = np.diff(seconds(clock))
    steps = steps[np.isfinite(steps) & (steps > 0)]
    return (round(1 / float(np.median(steps)), 3) or None) if len(steps) else None


def _column(key: str, series: Mapping[str, h5py.Dataset]) -> Column:
    is_aloha = "observations/qpos" in series and key in ("observations/qpos", "action")
    two_arms = is_aloha and series[key].shape[1:] == (len(ALOHA_JOINTS),)
    return Column(name=key, role=role_of(key), channels=ALOHA_JOINTS if two_arms else [])


def _elsewhere(key: str, path: str) -> Defect:
    return Defect(
        check="missing_stream",
        level="note",
        stream=key,
        message=tree.ELSEWHERE,
        expected="Arrays stored in the episode's own file.",
        remedy="Copy the array into the file.",
        file=path,
    )
