"""Small generated recordings from a head camera, whose drawn hands match their tracks.

The right hand reaches for a ball, carries it and lets it go, and the left one sways beside it.
The world is in metres with y up. A camera's axes are x right, y down and z forward.

    write_egodex(folder / "pour/0", take(seed=1), operator="ana", rig="a")
    write_egodex(other / "pour/0", take(seed=1).tracked_again())
    write_manifest(folder, {"one": take(), "two": take(1).with_hand("right", shaken)})
"""

import json
from dataclasses import dataclass, replace
from functools import cache

import h5py
import numpy as np
from PIL import Image, ImageDraw

from episodes.formats.geometry import Viewpoint, points_of
from episodes.formats.hdf5.egodex import JOINTS
from episodes.formats.signals import read_signals
from episodes.formats.skeletons import SKELETONS
from tests.footage import write_video

FPS = 30
SIZE = (160, 120)
INSTRUCTION = "Move the ball across the table."
(SKELETON,) = SKELETONS["egodex"]
# Shares of the recording's length.
GRASP, RELEASE = 0.3, 0.75
HEAD, LEFT_HAND = (0, 1.45, 0), (-0.17, 1.1, -0.27)
TABLE_Y, BALL_M = 1.0, 0.03
SKIN = {"left": (214, 160, 130), "right": (232, 180, 148)}
# A right hand, palm down: x away from the thumb, y along the fingers, z out of its back.
# Each finger's first point, its knuckle, and the lengths of its three bones.
FINGERS = [
    ((-0.012, 0.028, 0), (-0.024, 0.092, 0), (0.043, 0.024, 0.022)),
    ((-0.002, 0.029, 0), (-0.002, 0.094, 0.002), (0.047, 0.029, 0.023)),
    ((0.008, 0.028, 0), (0.018, 0.088, 0), (0.043, 0.027, 0.022)),
    ((0.017, 0.026, -0.002), (0.036, 0.079, -0.004), (0.034, 0.020, 0.020)),
]
BENDS_OPEN, BENDS_SHUT = np.radians([8, 10, 5]), np.radians([42, 45, 22])
THUMB_BASE, THUMB_BONES = (-0.024, 0.024, -0.012), (0.042, 0.033, 0.028)
THUMB_OPEN = np.array([(-0.75, 0.6, -0.28), (-0.65, 0.72, -0.25), (-0.5, 0.83, -0.25)])
THUMB_SHUT = np.array([(-0.35, 0.7, -0.62), (0, 0.85, -0.52), (0.3, 0.88, -0.35)])
HELD_AT = np.array([-0.012, 0.105, -0.055])


@dataclass(frozen=True)
class Take:
    """The arrays are shared between tests and read-only, so plant a fault in a copy."""

    frames: np.ndarray
    hands: dict[str, np.ndarray]
    """For each side, rows by 25 points by 3, in the world."""
    confidences: dict[str, np.ndarray] | None
    """For each side, rows by 25."""
    camera: np.ndarray
    """Rows by 4 by 4: the camera in the world."""
    intrinsics: np.ndarray
    ball: np.ndarray
    """Rows by 4 by 4."""
    grasp_s: float
    release_s: float

    @property
    def times(self):
        return np.arange(len(self.camera)) / FPS

    def in_camera(self, points):
        return (points - self.camera[:, None, :3, 3]) @ self.camera[:, :3, :3]

    def pixels(self, points):
        seen = self.in_camera(points) @ self.intrinsics.T
        return seen[..., :2] / seen[..., 2:]

    def with_hand(self, side, points):
        return replace(self, hands=self.hands | {side: points})

    def tracked_again(self, seed=1, noise_m=0.0001):
        """Another tracker's pass over the same video."""
        random = np.random.default_rng([seed, 2])
        hands = {
            side: points + random.normal(0, 0.001, 3) + random.normal(0, noise_m, points.shape)
            for side, points in self.hands.items()
        }
        return replace(self, hands=hands)


@cache
def take(seed=0, *, seconds=3.0, size=SIZE, noise_m=0.00005):
    random = np.random.default_rng(seed)
    times = np.arange(round(seconds * FPS)) / FPS
    share = times / seconds

    def sway(reach):
        rates, phases = random.uniform(1.5, 4, (2, 3)), random.uniform(0, 7, (2, 3))
        return reach * np.sin(times[:, None, None] * rates + phases).mean(axis=1)

    camera = _poses(_turns(sway(0.04)) @ _about(0, np.radians(135)), sway(0.01) + HEAD)
    shut = _ease(times, GRASP * seconds - 0.25, 0.25) - _ease(times, RELEASE * seconds, 0.25)
    carried = _ease(share, GRASP, RELEASE - GRASP)
    path = (
        np.array([0.2, 1.14, -0.2]) + random.uniform(-0.015, 0.015, 3)
        + np.outer(_ease(share, -0.05, GRASP), (-0.01, -0.055, -0.15))
        + np.outer(carried, (-0.15, 0, 0.02))
        + np.outer(np.sin(np.pi * carried) ** 2, (0, 0.06, 0))
        + np.outer(_ease(share, RELEASE + 0.04, 0.28), (0.1, 0.05, 0.11))
    )  # fmt: skip
    flat = _about(0, -np.pi / 2)
    right = _poses(_turns(sway(0.1)) @ flat, path + sway(0.005))
    left = _poses(_turns(sway(0.15)) @ flat, sway(0.035) + LEFT_HAND)
    hands = {
        "left": _placed(left, _hand(0.12 + sway(0.06)[:, 0]) * (-1, 1, 1)),
        "right": _placed(right, _hand(shut)),
    }
    held = np.clip(np.arange(len(times)), *(round(at * len(times)) for at in (GRASP, RELEASE)))
    ball = _poses(right[held, :3, :3], _placed(right, HELD_AT[None, None])[held, 0])
    focal = 0.7 * size[0]
    lens = np.array([[focal, 0, size[0] / 2], [0, focal, size[1] / 2], [0, 0, 1]])
    true = Take(None, hands, None, camera, lens, ball, GRASP * seconds, RELEASE * seconds)
    frames = _film(true, size, random)
    hands = {side: one + random.normal(0, noise_m, one.shape) for side, one in hands.items()}
    sure = {side: random.uniform(0.9, 1, (len(times), 25)) for side in hands}
    for array in (frames, camera, lens, ball, *hands.values(), *sure.values()):
        array.flags.writeable = False
    return replace(true, frames=frames, hands=hands, confidences=sure)


def write_egodex(stem, recording=None, **attributes):
    """Write `stem.mp4` and `stem.hdf5`, and return the second. An attribute of None is left out."""
    recording = recording or take()
    write_video(stem.with_name(f"{stem.name}.mp4"), recording.frames, fps=FPS)
    path = stem.with_name(f"{stem.name}.hdf5")
    said = {"llm_description": INSTRUCTION} | attributes
    with h5py.File(path, "w") as file:
        file.attrs.update({key: value for key, value in said.items() if value is not None})
        file["camera/intrinsic"] = recording.intrinsics.astype("f4")
        file["transforms/camera"] = recording.camera.astype("f4")
        for side, points in recording.hands.items():
            for index, joint in enumerate(JOINTS):
                file[f"transforms/{side}{joint}"] = _poses(np.eye(3), points[:, index]).astype("f4")
                if recording.confidences:
                    sure = recording.confidences[side][:, index]
                    file[f"confidences/{side}{joint}"] = sure.astype("f4")
    return path


def write_manifest(root, takes=None, **metadata):
    """Write takes, by name, under one `keepset.json`, and return the folder."""
    takes = takes or {"take": take()}
    entries = [manifest_entry(root, name, one, **metadata) for name, one in takes.items()]
    (root / "keepset.json").write_text(json.dumps({"episodes": entries}, indent=1))
    return root


def manifest_entry(root, name, recording, **metadata):
    """Write one take's files, and return what a manifest says of them."""
    write_video(root / name / "head.mp4", recording.frames, fps=FPS)

    def signal(stream, values, **fields):
        np.save(root / name / f"{stream}.npy", values)
        return {"name": stream, "file": f"{name}/{stream}.npy", **fields}

    signals = []
    for side, points in recording.hands.items():
        hand, track = f"{side}_hand", {"skeleton": "egodex", "camera": "camera"}
        signals.append(signal(hand, points, side=side, track=track))
        if recording.confidences:
            sure = recording.confidences[side]
            signals.append(signal(f"{hand}_confidence", sure, role="confidence", of=hand))
    signals += [
        signal("camera_pose", recording.camera, role="pose", of="camera"),
        signal("ball", recording.ball, track={"kind": "object", "is_pose": True}),
    ]
    (fx, _, cx), (_, fy, cy), _ = recording.intrinsics.tolist()
    camera = {"name": "camera", "file": f"{name}/head.mp4", "mount": "head"}
    return {
        "name": name,
        "task": INSTRUCTION,
        "fps": FPS,
        "metadata": metadata,
        "cameras": [camera | {"intrinsics": {"fx": fx, "fy": fy, "cx": cx, "cy": cy}}],
        "signals": signals,
    }


def projected(episode, name):
    """A track's times, and its pixels in the camera that it names or else the first, as read."""
    signals = read_signals(episode)
    signal = signals[name]
    camera = next(one for one in episode.cameras if signal.track.camera in (None, one.name))
    pose = next((one for one in signals.values() if one.of == camera.name), None)
    view = Viewpoint(SIZE, camera.intrinsics, pose and pose.times, pose and pose.values)
    points = points_of(signal.track, signal.values)
    return signal.times, view.in_picture(signal.track, signal.times, points) * SIZE


def _ease(at, start, length):
    """From 0 to 1 with the least jerk, as a hand moves."""
    share = np.clip((at - start) / length, 0, 1)
    return share**3 * (10 - 15 * share + 6 * share**2)


def _about(axis, angle):
    turn = np.tile(np.eye(3), (*np.shape(angle), 1, 1))
    a, b = (axis + 1) % 3, (axis + 2) % 3
    turn[..., a, a] = turn[..., b, b] = np.cos(angle)
    turn[..., b, a], turn[..., a, b] = np.sin(angle), -np.sin(angle)
    return turn


def _turns(angles):
    return _about(0, angles[:, 0]) @ _about(1, angles[:, 1]) @ _about(2, angles[:, 2])


def _poses(turns, places):
    poses = np.tile(np.eye(4), (len(places), 1, 1))
    poses[:, :3, :3], poses[:, :3, 3] = turns, places
    return poses


def _placed(poses, points):
    return points @ poses[:, :3, :3].transpose(0, 2, 1) + poses[:, None, :3, 3]


def _hand(shut):
    """A right hand in its own frame, from open at 0 to gripping at 1."""
    points, shut = np.zeros((len(shut), 25, 3)), shut[:, None]
    ways = THUMB_OPEN + shut[..., None] * (THUMB_SHUT - THUMB_OPEN)
    bones = ways / np.linalg.norm(ways, axis=2, keepdims=True) * np.c_[list(THUMB_BONES)]
    points[:, 1], points[:, 2:5] = THUMB_BASE, THUMB_BASE + bones.cumsum(axis=1)
    bends = (BENDS_OPEN + shut * (BENDS_SHUT - BENDS_OPEN)).cumsum(axis=1)[..., None]
    for chain, (first, knuckle, lengths) in zip(SKELETON.fingers[1:], FINGERS, strict=True):
        ahead = np.array([0.4 * (knuckle[0] - first[0]), knuckle[1] - first[1], 0])
        ways = np.cos(bends) * ahead / np.linalg.norm(ahead) - np.sin(bends) * (0, 0, 1)
        points[:, chain[0]], points[:, chain[1]] = first, knuckle
        points[:, chain[2:]] = knuckle + (ways * np.c_[list(lengths)]).cumsum(axis=1)
    return points


def _film(true, size, random):
    """A tiled table, the ball and the hands, as the moving camera sees them."""
    tiles = (random.integers(50, 130, (32, 32, 1)) + random.integers(0, 30, (32, 32, 3))).astype(
        np.uint8
    )
    table, tile_px, table_m = Image.fromarray(tiles.repeat(8, 0).repeat(8, 1)), 8, 0.08
    step = table_m / tile_px
    on_table = np.array([[step, 0, -1.28], [0, 0, TABLE_Y], [0, step, -2.0], [0, 0, 1]])
    drawn = {side: true.pixels(points) for side, points in true.hands.items()}
    centres = true.pixels(true.ball[:, None, :3, 3])[:, 0]
    radii = BALL_M * true.intrinsics[0, 0] / true.in_camera(true.ball[:, None, :3, 3])[:, 0, 2]
    width, frames = max(round(size[0] / 40), 2), []
    for row, pose in enumerate(true.camera):
        back = np.linalg.inv(true.intrinsics @ np.linalg.inv(pose)[:3] @ on_table)
        terms = (back / back[2, 2]).ravel()[:8].tolist()
        picture = table.transform(
            size, Image.Transform.PERSPECTIVE, terms, Image.Resampling.BILINEAR
        )
        pen = ImageDraw.Draw(picture)
        pen.circle(centres[row].tolist(), radii[row], (200, 50, 40))
        for side, pixels in drawn.items():
            points = [tuple(point) for point in pixels[row].tolist()]
            pen.polygon([points[at] for at in (0, *SKELETON.knuckles)], SKIN[side])
            for a, b in SKELETON.bones:
                pen.line([points[a], points[b]], SKIN[side], width)
                pen.circle(points[b], width / 2 - 0.5, SKIN[side])
        frames.append(np.asarray(picture))
    return np.stack(frames)
