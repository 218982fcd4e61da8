"""What a tracked hand's points say of its build."""

import numpy as np

from checks.rules.tracks.path import Path, lengths
from checks.series import Floats
from episodes.formats.skeletons import Skeleton

FINGERS = ("thumb", "index finger", "middle finger", "ring finger", "little finger")
# In palms, from the wrist to the middle knuckle.
SHORTEST_PHALANX, LONGEST_PHALANX = 0.1, 0.75
PLAUSIBLE_SHARE = 0.7


def why_unmeasurable(path: Path) -> str | None:
    """Why the lengths and angles of this track are not those of a hand's bones, if they are not."""
    if not (skeleton := path.skeleton):
        return f"{path.name} has no known skeleton."
    if path.layout.dimensions != 3 or path.layout.units not in ("world", "camera"):
        return f"{path.name} is in a picture's coordinates, where perspective changes its shape."
    if not path.tracked.all() or not path.palm:
        return f"{path.name} has no row with every joint."
    if path.layout.skeleton is None:
        bones = np.median(np.hstack(phalanges(path.sound, skeleton)), axis=0) / path.palm
        if ((bones > SHORTEST_PHALANX) & (bones < LONGEST_PHALANX)).mean() < PLAUSIBLE_SHARE:
            return f"{path.name} names no skeleton, and its points are in no usual order."
    return None


def phalanges(points: Floats, skeleton: Skeleton) -> list[Floats]:
    """For each finger, rows by the lengths of its bones from the knuckle on."""
    return [lengths(np.diff(points[:, finger[-4:]], axis=1)) for finger in skeleton.fingers]


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(lengths(vectors), 1e-12)[..., None]
    return scaled


def palm_axes(points: Floats, skeleton: Skeleton) -> tuple[Floats, Floats]:
    """For each row, the way the palm points, and the way that it faces if it is a left hand's."""
    _, index, middle, _, little = skeleton.knuckles
    forward = unit(points[:, middle] - points[:, skeleton.wrist])
    return forward, unit(np.cross(forward, points[:, index] - points[:, little]))


def leftness(path: Path, skeleton: Skeleton) -> tuple[Floats, Floats]:
    """In palms, how far the thumb and the fingertips lie on the side where a left hand has them."""
    points = path.sound
    _, facing = palm_axes(points, skeleton)
    thumb = points[:, skeleton.fingers[0][1:]].mean(axis=1) - points[:, skeleton.wrist]
    tips = (points[:, skeleton.tips[1:]] - points[:, skeleton.knuckles[1:]]).mean(axis=1)
    return (thumb * facing).sum(axis=1) / path.palm, (tips * facing).sum(axis=1) / path.palm
