"""Which point of a hand's track is which joint."""

from dataclasses import dataclass
from itertools import pairwise

from episodes.formats.episode import SkeletonName, Track

Chain = tuple[int, ...]


@dataclass(frozen=True)
class Skeleton:
    wrist: int
    fingers: tuple[Chain, Chain, Chain, Chain, Chain]
    """From the thumb to the little finger, each from the point after the wrist to its last."""

    @property
    def count(self) -> int:
        return 1 + max(max(finger) for finger in self.fingers)

    @property
    def bones(self) -> list[tuple[int, int]]:
        return [bone for finger in self.fingers for bone in pairwise((self.wrist, *finger))]

    @property
    def tips(self) -> list[int]:
        return [finger[-1] for finger in self.fingers]

    @property
    def knuckles(self) -> list[int]:
        """Where each finger leaves the palm. Some skeletons have a point inside it, before that."""
        return [finger[-4:][0] for finger in self.fingers]


def _in_turn(wrist: int, *lengths: int) -> Skeleton:
    starts = [wrist + 1 + sum(lengths[:finger]) for finger in range(6)]
    thumb, index, middle, ring, little = (tuple(range(a, b)) for a, b in pairwise(starts))
    return Skeleton(wrist, (thumb, index, middle, ring, little))


SKELETONS: dict[SkeletonName, list[Skeleton]] = {
    "mediapipe": [_in_turn(0, 4, 4, 4, 4, 4)],
    "egodex": [_in_turn(0, 4, 5, 5, 5, 5)],
    "openxr": [_in_turn(1, 4, 5, 5, 5, 5)],
    # The model's own 16 joints, with or without the five fingertips after them.
    "mano": [
        Skeleton(
            0, ((13, 14, 15, 16), (1, 2, 3, 17), (4, 5, 6, 18), (10, 11, 12, 19), (7, 8, 9, 20))
        ),
        Skeleton(0, ((13, 14, 15), (1, 2, 3), (4, 5, 6), (10, 11, 12), (7, 8, 9))),
    ],
}


def skeleton_of(track: Track, points: int) -> Skeleton | None:
    """The skeleton that the track names, or else the commonest with so many points."""
    if track.kind != "hand":
        return None
    named = [SKELETONS[track.skeleton]] if track.skeleton else SKELETONS.values()
    return next((one for forms in named for one in forms if one.count == points), None)
