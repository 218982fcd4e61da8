"""Object tracks for EgoDex recordings, which have none. They are derived from the real hands."""

import json
from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np

from planting.fault import Draw, require
from planting.take import Floats, Take
from planting.writers import write_manifest

PINCH = [4, 9, 14]
PALM = (0, 6, 21)
SHORTEST_HOLD_S = 1.0
CORNERS = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]) * 0.025


def hand_of(take: Take, side: str) -> Floats:
    return take.signals[f"{side}_hand"].reshape(take.rows, -1, 3)


def holds(take: Take) -> list[tuple[str, range]]:
    """Where a hand's opening keeps within 2 cm, and it travels 3 cm in the first third."""
    found = []
    for side in ("left", "right"):
        tips = hand_of(take, side)[:, PINCH]
        gap = np.linalg.norm(tips[:, 1:] - tips[:, :1], axis=2).mean(axis=1)
        for start in range(0, take.rows, 5):
            rows = int(np.append(np.abs(gap[start:] - gap[start]) > 0.02, True).argmax())
            travel = np.linalg.norm(np.ptp(tips[start : start + rows // 3 + 1, 0], axis=0))
            if rows >= SHORTEST_HOLD_S * take.rate and travel >= 0.03:
                found.append((side, range(start, start + rows)))
    return found


def carried(take: Take, side: str, hold: range, draw: Draw) -> Floats:
    """The poses of an object that lies still, is fixed to the palm for the hold, and lies still."""
    hand, palm = hand_of(take, side), _palm(take, side)
    grasped = palm[hold.start].copy()
    grasped[:3, 3] = hand[hold, :][:, PINCH].mean(axis=1)[0] + draw.rng.normal(0, 0.012, 3)
    rows = np.arange(take.rows).clip(hold.start, hold.stop - 1)
    return palm[rows] @ np.linalg.inv(palm[hold.start]) @ grasped


def with_object(take: Take, poses: Floats, draw: Draw) -> Take:
    """As a pose or as a box's corners, with a tracker's noise of 0.2 to 1.5 mm."""
    noise = draw.between(0.0002, 0.0015)
    poses[:, :3, 3] += draw.rng.normal(0, noise, (take.rows, 3))
    corners = CORNERS @ poses[:, :3, :3].transpose(0, 2, 1) + poses[:, None, :3, 3]
    return take.with_signal("object", draw.variant(poses, corners).reshape(take.rows, -1))


def put_down(take: Take, draw: Draw) -> Floats:
    """It may be let go before the fingers are seen to open."""
    side, hold = draw.one_of(holds(take))
    return carried(take, side, hold[: round(draw.between(0.5, 1) * len(hold))], draw)


def handed_over(take: Take, draw: Draw) -> Floats:
    """The other hand takes it where they come closest, and keeps it."""
    side, hold = draw.one_of(holds(take))
    other = "left" if side == "right" else "right"
    poses, palm = carried(take, side, hold, draw), _palm(take, other)
    apart = np.linalg.norm(hand_of(take, other)[:, PINCH].mean(axis=1) - poses[:, :3, 3], axis=1)
    later = hold[len(hold) // 4 :]
    row = later[apart[later].argmin()]
    require(apart[row] < 0.12)
    poses[row:] = palm[row:] @ np.linalg.inv(palm[row]) @ poses[row]
    return poses


def turned(take: Take, draw: Draw) -> Floats:
    """Its centre is up to 8 cm from the fingers, and swings half a turn about them."""
    side, hold = draw.one_of(holds(take))
    poses = carried(take, side, hold, draw)
    angle = np.interp(np.arange(take.rows), [hold.start, hold.stop - 1], [0, np.pi])
    turn = np.tile(np.eye(4), (take.rows, 1, 1))
    turn[:, 0, 0] = turn[:, 1, 1] = np.cos(angle)
    turn[:, 1, 0], turn[:, 0, 1] = np.sin(angle), -np.sin(angle)
    turn[:, :3, 3] = turn[:, :3, 0] * draw.between(0, 0.08)
    return poses @ turn


def never_touched(take: Take, draw: Draw) -> Floats:
    """It lies somewhere on a hand's way."""
    row = draw.one_of(range(take.rows))
    return carried(take, draw.one_of(["left", "right"]), range(row, row + 1), draw)


SOUND: list[Callable[[Take, Draw], Floats]] = [put_down, handed_over, turned, never_touched]


def write_with_object(take: Take, folder: Path) -> None:
    """Files and a manifest that say what the EgoDex pair does, and hold the object too."""
    folder.mkdir(parents=True, exist_ok=True)
    is_pose = take.signals["object"].shape[1] == 16
    signals = [
        {"name": f"{side}_hand", "side": side, "track": {"dimensions": 3, "skeleton": "egodex"}}
        for side in ("left", "right")
    ]
    write_manifest(take, folder, signals=[*signals, {"name": "camera_pose"}, {"name": "object"}])
    manifest = json.loads((folder / "keepset.json").read_text())
    [episode] = manifest["episodes"]
    with h5py.File(take.cameras["camera"].frames[0][0].with_suffix(".hdf5")) as file:
        (fx, _, cx), (_, fy, cy), _ = file["camera/intrinsic"][()].tolist()
    lens = {"fx": fx, "fy": fy, "cx": cx, "cy": cy}
    episode["cameras"][0] |= {"mount": "head", "intrinsics": lens}
    episode["signals"][2] |= {"role": "pose", "of": "camera"}
    episode["signals"][3] |= {"track": {"kind": "object", "is_pose": is_pose}}
    (folder / "keepset.json").write_text(json.dumps(manifest, indent=2))


def _palm(take: Take, side: str) -> Floats:
    wrist, index, little = (hand_of(take, side)[:, point] for point in PALM)
    ahead, up = index + little - 2 * wrist, np.cross(index - wrist, little - wrist)
    axes = np.stack([ahead, np.cross(up, ahead), up], axis=2)
    poses = np.tile(np.eye(4), (take.rows, 1, 1))
    poses[:, :3, :3], poses[:, :3, 3] = axes / np.linalg.norm(axes, axis=1, keepdims=True), wrist
    return poses
