"""An EgoDex recording: a video, and an HDF5 file of the same name with every joint's pose."""

from collections.abc import Collection, Mapping
from pathlib import PurePosixPath

import h5py
import numpy as np

from episodes.formats.episode import Camera, Column, Episode, Gathered, Intrinsics, Log, Side, Track
from episodes.formats.errors import NotRead, Shortage, Unreadable
from episodes.formats.hdf5 import tree
from episodes.formats.hdf5.attributes import attributes
from episodes.formats.sources import Arrays, Video
from inputs.locations import Location

FPS = 30
FULL_SIZE = (1920, 1080)
CAMERA = "camera"
PARTS = ("Metacarpal", "Knuckle", "IntermediateBase", "IntermediateTip", "Tip")
JOINTS = (
    "Hand",
    *(f"Thumb{part}" for part in PARTS[1:]),
    *(f"{name}Finger{part}" for name in ("Index", "Middle", "Ring", "Little") for part in PARTS),
)
SIDES: tuple[Side, Side] = ("left", "right")
GROUPS = ("transforms", "confidences")
TRANSLATION = (3, 7, 11)
DESCRIPTIONS = ("llm_description", "llm_description2", "which_llm_description")


def is_egodex(file: h5py.File) -> bool:
    poses = tree.child(file, "transforms")
    return isinstance(poses, h5py.Group) and {CAMERA, "leftHand", "rightHand"} <= set(poses)


def holds_hands(path: Location) -> bool | None:
    """Whether the file is EgoDex's. None if it cannot be opened."""
    try:
        with tree.open_hdf5(path) as file:
            return is_egodex(file)
    except Shortage:
        raise
    except (Unreadable, NotRead):
        return None


def read_egodex(blank: Episode, path: str, video: str, file: h5py.File) -> Episode:
    said = attributes(file)
    # Opening each of the arrays would make listing a dataset several times slower.
    groups = {name: tree.child(file, name) for name in GROUPS}
    held = {
        f"{name}/{key}"
        for name, group in groups.items()
        if isinstance(group, h5py.Group)
        for key in group
    }
    found = {
        "instruction": blank.instruction or _instruction(said),
        "expects_instruction": True,
        "group": blank.group or said.get("session_name", ""),
        "metadata": {k: v for k, v in said.items() if k not in DESCRIPTIONS} | blank.metadata,
        "length": len(tree.find(file, "transforms/camera")),
    }
    return _recording(blank, path, video, held, _intrinsics(file)).model_copy(update=found)


def unread_egodex(blank: Episode, path: str, video: str) -> Episode:
    """A recording whose HDF5 file is absent or damaged. Reading its log tells which."""
    held = {f"transforms/{side}{joint}" for side in SIDES for joint in JOINTS}
    return _recording(blank, path, video, held, None)


def _recording(
    blank: Episode, path: str, video: str, held: Collection[str], lens: Intrinsics | None
) -> Episode:
    pose = Column(
        name="camera_pose", role="pose", of=CAMERA, gathered=Gathered(keys=["transforms/camera"])
    )
    columns = [*(one for side in SIDES for one in _hand(side, held)), pose]
    found = {
        "aliases": [*blank.aliases, video, PurePosixPath(video).name],
        "cameras": [Camera(name=CAMERA, source=Video(path=video), mount="head", intrinsics=lens)],
        "logs": [Log(source=Arrays(path=path), columns=columns, fps=FPS)],
        "fps": FPS,
    }
    return blank.model_copy(update=found)


def _hand(side: Side, held: Collection[str]) -> list[Column]:
    name = f"{side}_hand"
    joints = [side + joint for joint in JOINTS if f"transforms/{side}{joint}" in held]
    poses, confidences = ([f"{group}/{joint}" for joint in joints] for group in GROUPS)
    track = Column(
        name=name,
        role="track",
        side=side,
        track=Track(skeleton="egodex" if len(joints) == len(JOINTS) else None, camera=CAMERA),
        gathered=Gathered(keys=poses, cells=TRANSLATION),
    )
    confidence = Column(
        name=f"{name}_confidence",
        role="confidence",
        side=side,
        of=name,
        gathered=Gathered(keys=confidences),
    )
    return [track, confidence] if set(held) >= set(confidences) else [track]


def _instruction(said: Mapping[str, str]) -> str:
    """A task that can be reversed has two, and the file says which was done."""
    second = said.get("which_llm_description") in ("2", "2.0")
    text = said.get("llm_description2" if second else "llm_description", "")
    return said.get("description", "") if text in ("", "None") else text


def _intrinsics(file: h5py.File) -> Intrinsics | None:
    camera = tree.child(file, CAMERA)
    if not isinstance(camera, h5py.Group) or "intrinsic" not in camera:
        return None
    array = tree.find(file, "camera/intrinsic")
    if array.shape != (3, 3) or not np.isfinite(k := array[()]).all() or min(k[0, 0], k[1, 1]) <= 0:
        return None
    # The matrix is for the full picture, which copies of the dataset often shrink.
    size = FULL_SIZE if (2 * k[0, 2], 2 * k[1, 2]) == FULL_SIZE else None
    return Intrinsics(fx=k[0, 0], fy=k[1, 1], cx=k[0, 2], cy=k[1, 2], size=size)
