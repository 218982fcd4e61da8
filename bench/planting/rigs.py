"""The real recordings, read without Keepset's readers, and the rigs derived from the hand track."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pyarrow.parquet as pq
from scipy.spatial import ConvexHull

from planting.take import Floats, Reel, Take
from planting.writers import EGODEX_JOINTS, Declaration, write_egodex, write_lerobot, write_manifest

ROBOTS = ("cr5", "g1", "droid")
LEROBOT = ("cr5", "g1")
HELD_OUT = {"g1": "gr1", "egodex": "egodex-held-out"}
"""The GR1 is a humanoid with a steady camera and position commands, as the G1 is."""
EGODEX = {
    "egodex": ("add_remove_lid", "open_close"),
    "egodex-held-out": ("basic_pick_and_place", "insert_remove"),
}
DERIVED = ("hands-apart", "hands-centred", "hand-in-view")

FRANKA = [f"joint_{index}" for index in range(7)]
DROID_CAMERAS = ("exterior_1", "exterior_2", "wrist")
DROID_SIGNALS = [
    {"name": f"{role}.{name}", "role": role, "of": role, "part": part, "channels": channels}
    for role in ("state", "action")
    for name, part, channels in (
        ("joint_position", slice(7), FRANKA),
        ("gripper_position", slice(7, 8), ["gripper"]),
    )
]

HAND_VIEW = (1280, 720)
WRIST_IN_VIEW = (790, 400)
PIXELS_A_METRE = 1350


@dataclass(frozen=True)
class Rig:
    takes: list[Take]
    write: Callable[[Take, Path], None]
    dataset: Path | None = None
    """Where Keepset can open the untouched episodes as they lie."""


@cache
def load(data: Path, name: str) -> Rig:
    match name:
        case "cr5":
            folder = data / "lerobot-v21-cr5"
            return _lerobot(folder, fixed=False, arm=[*range(6)], commands_velocity=True)
        case "g1":
            # Only the right hand works; the left rests on the table.
            folder = data / "lerobot-v21-g1"
            return _lerobot(folder, fixed=True, arm=[*range(14)], gripper=[*range(20, 26)])
        case "gr1":
            # Simulated. Only the right arm works, and the copy's paths are wrong as it lies.
            body = {"arm": [*range(22, 29)], "gripper": [*range(29, 35)]}
            return replace(_lerobot(data / "lerobot-v20-groot", fixed=True, **body), dataset=None)
        case "droid":
            return _droid(data / "droid-three-cameras")
        case "egodex" | "egodex-held-out":
            return Rig([_egodex(data / "egodex" / task) for task in EGODEX[name]], write_egodex)
        case _:
            return _hand(data / "hand-track", name)


def _lerobot(folder: Path, *, fixed: bool, **body: Any) -> Rig:
    fps = round(json.loads((folder / "meta/info.json").read_text())["fps"])
    task = json.loads((folder / "meta/tasks.jsonl").read_text().splitlines()[0])["task"]
    takes = []
    for video in sorted(folder.glob("videos/*/*/*.mp4")):
        table = pq.read_table(folder / f"data/chunk-000/{video.stem}.parquet").to_pydict()
        cameras = {video.parent.name: Reel.of(video, fps, fixed=fixed)}
        signals = {
            "state": np.array(table["observation.state"]),
            "action": np.array(table["action"]),
        }
        stamps = np.array(table["timestamp"])
        takes.append(Take(video.stem, task, fps, cameras, signals, stamps=stamps, **body))
    return Rig(takes, partial(write_lerobot, like=folder), folder)


def _droid(folder: Path) -> Rig:
    takes = []
    for file in sorted(folder.glob("annotation/*/*.json")):
        log = json.loads(file.read_text())
        cameras = {
            name: Reel.of(folder / video["video_path"], 5, fixed=name != "wrist")
            for name, video in zip(DROID_CAMERAS, log["videos"], strict=True)
        }
        signals = {
            role: np.column_stack([log[f"{key}.joint_position"], log[f"{key}.gripper_position"]])
            for role, key in (("state", "observation.state"), ("action", "action"))
        }
        name, task = f"{file.parent.name}-{file.stem}", log["texts"][0]
        takes.append(Take(name, task, 5, cameras, signals, 3, arm=[*range(7)], gripper=[7]))
    return Rig(takes, partial(write_manifest, signals=DROID_SIGNALS))


def _egodex(folder: Path) -> Take:
    """A hand's row is 25 points of x, y and z in metres, and the camera's is a 4 × 4 matrix."""
    [log] = folder.glob("*.hdf5")
    signals = {}
    with h5py.File(log) as file:
        for side in ("left", "right"):
            joints = [side + joint for joint in EGODEX_JOINTS]
            signals[f"{side}_hand"] = np.hstack([file["transforms"][j][:, :3, 3] for j in joints])
            signals[f"{side}_hand_confidence"] = np.column_stack(
                [file["confidences"][joint] for joint in joints]
            )
        signals["camera_pose"] = file["transforms/camera"][()].reshape(-1, 16)
        task = file.attrs["llm_description"]
    cameras = {"camera": Reel.of(log.with_suffix(".mp4"), 30, fixed=False)}
    rows = {name: values.astype(np.float64) for name, values in signals.items()}
    return Take(folder.name, task, 30, cameras, rows)


def _hand(folder: Path, name: str) -> Rig:
    """The track is of one right hand, in metres from its wrist. The rest derives from it."""
    right = np.load(folder / "human_joint_right.npy")
    left = right[::-1] * [1, -1, 1]
    declared = [_track("right"), _track("left")]
    match name:
        case "hand":
            signals, declared = {"right_hand": right}, declared[:1]
        case "hands-centred":
            signals = {"right_hand": right, "left_hand": left}
        case "hands-apart":
            aside = np.array([0, 0.15, 0])
            signals = {"right_hand": right + aside, "left_hand": left - aside}
        case "hand-in-view":
            pixels = WRIST_IN_VIEW + right[:, :, 1:] * [1, -1] * PIXELS_A_METRE
            signals = {"right_hand": pixels, "hand_mask": _areas(pixels)}
            declared = [
                _track("right", dimensions=2, units="pixels", camera="front"),
                {"name": "hand_mask", "role": "mask_area"},
            ]
    cameras = {"front": Reel.of(folder / "human_hand_video.mp4", 30, fixed=True)}
    rows = {key: values.reshape(len(values), -1) for key, values in signals.items()}
    take = Take(name, "Touch each finger to the thumb", 30, cameras, rows)
    return Rig([take], partial(write_manifest, signals=declared))


def _track(side: str, **layout: str | int) -> Declaration:
    track = {"kind": "hand", "dimensions": 3, "units": "world"} | layout
    return {"name": f"{side}_hand", "role": "track", "side": side, "track": track}


def _areas(pixels: Floats) -> Floats:
    return np.array([ConvexHull(points).volume for points in pixels]).round()
