"""Tracks that part from their picture, or from each other. The video stays as it was recorded."""

import h5py
import numpy as np
from scipy.spatial.transform import Rotation

from planting.fault import Draw, Planted, Unsuitable, seconds
from planting.objects import carried, hand_of, holds, with_object
from planting.take import Floats, Take

SIDES = ("left", "right")
GLIDE_S = 0.6
# Which way is out of the picture, in the camera's axes.
EDGES = {"left": (-1, 0, 0), "right": (1, 0, 0), "bottom": (0, 1, 0)}


def track_lag(take: Take, draw: Draw) -> Planted:
    """Rows that the shift leaves empty mirror the motion beside them, so that no gap shows."""
    rows = draw.samples(0.3, 1, take.rate) * draw.variant(1, 1, -1, -1)
    with_pose = draw.variant(False, True)
    order = np.pad(np.arange(take.rows), abs(rows), "reflect")[abs(rows) + rows :][: take.rows]
    for name, values in take.signals.items():
        if with_pose or name != "camera_pose":
            take = take.with_signal(name, values[order])
    return Planted(take, {"lag_s": rows / take.rate, "with_pose": with_pose})


def hands_out_of_view(take: Take, draw: Draw) -> Planted:
    """The head turns away or is aimed wrongly throughout, or the work moves past an edge."""
    how = draw.variant("head turns", "busier hand", "both hands", "busier hand", "aimed wrongly")
    glide, edge = round(GLIDE_S * take.rate), draw.one_of([*EDGES])
    trip = draw.span(take.rows, 2 * glide + draw.samples(0.5, 2, take.rate))
    away = trip[glide:-glide]
    corners = [trip.start, away.start, away.stop, trip.stop]
    eased = (1 - np.cos(np.pi * np.interp(np.arange(take.rows), corners, [0, 1, 1, 0]))) / 2
    if how == "aimed wrongly":
        away, eased = range(take.rows), np.ones(take.rows)
    busier = max(SIDES, key=lambda side: np.abs(np.diff(hand_of(take, side)[away], axis=0)).sum())
    sides, share = [busier] if how == "busier hand" else SIDES, draw.between(0.7, 1)
    move = _shifted if "hand" in how else _turned
    for amount in np.arange(0.05, 1.5, 0.05):
        moved = move(take, sides, amount * eased[:, None] * EDGES[edge])
        if min(_outside(moved, side)[away].mean() for side in sides) >= share:
            details = {"how": how, "edge": edge, "share_outside": share}
            return Planted(moved, details, seconds(away, take.rate))
    raise Unsuitable


def drifting_object(take: Take, draw: Draw) -> Planted:
    """The object slides 8 to 20 cm in any direction, during the latter part of a hold."""
    side, hold = draw.one_of(holds(take))
    poses = carried(take, side, hold, draw)
    slide = hold[round(draw.between(0.2, 0.5) * len(hold)) :][: 2 * take.rate]
    way, metres = draw.rng.normal(size=3), draw.between(0.08, 0.2)
    progress = np.interp(np.arange(take.rows), [slide.start, slide.stop - 1], [0, 1])
    poses[:, :3, 3] += np.outer(progress, way / np.linalg.norm(way) * metres)
    details = {"side": side, "metres": metres}
    return Planted(with_object(take, poses, draw), details, seconds(slide, take.rate))


def _camera(take: Take) -> Floats:
    return take.signals["camera_pose"].reshape(-1, 4, 4).copy()


def _shifted(take: Take, sides: list[str], metres: Floats) -> Take:
    shift = metres @ _camera(take)[take.rows // 2, :3, :3].T
    for side in sides:
        moved = hand_of(take, side) + shift[:, None]
        take = take.with_signal(f"{side}_hand", moved.reshape(take.rows, -1))
    return take


def _turned(take: Take, _: list[str], radians: Floats) -> Take:
    poses = _camera(take)
    poses[:, :3, :3] @= Rotation.from_rotvec(np.cross(radians, (0, 0, 1))).as_matrix()
    return take.with_signal("camera_pose", poses.reshape(-1, 16))


def _outside(take: Take, side: str) -> Floats:
    """The share of the hand's points that each frame lacks."""
    with h5py.File(take.cameras["camera"].frames[0][0].with_suffix(".hdf5")) as file:
        lens = file["camera/intrinsic"][()]
    back = lens @ np.linalg.inv(_camera(take))[:, :3]
    seen = hand_of(take, side) @ back[:, :, :3].transpose(0, 2, 1) + back[:, None, :, 3]
    off_centre = np.abs(seen[..., :2] / seen[..., 2:] / lens[:2, 2] - 1)
    return ((off_centre > 1).any(axis=2) | (seen[..., 2] < 0)).mean(axis=1)
