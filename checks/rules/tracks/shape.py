"""Does a tracked hand keep the bones and joints of a hand?"""

from collections.abc import Iterator

import numpy as np

from checks.findings import Finding, NotAssessed, Outcome
from checks.measurements import Measurements
from checks.rules.tracks.anatomy import (
    FINGERS,
    leftness,
    palm_axes,
    phalanges,
    unit,
    why_unmeasurable,
)
from checks.rules.tracks.losses import losses, lost_rows
from checks.rules.tracks.path import Path, lengths, paths, untracked
from checks.rules.views import joined
from checks.series import Floats, Mask, Span, runs
from episodes.formats.skeletons import Skeleton

FEWEST_ROWS = 10
SHORTEST_S = 0.2
JOINED_S = 0.25
# A change must be this share of a finger, or of one bone, and stand out from the tracker's own.
FINGER_STRETCH, BONE_STRETCH, LEAST_PALMS = 0.1, 0.2, 0.05
WAVERING = 12
UNSTEADINESS = 4
# The fingers' lengths beside one another, and how far from that one may be.
PROPORTIONS = np.array([1.2, 1.0, 1.12, 1.01, 0.81])
OUT_OF_PROPORTION = np.array([0.3, 0.2, 0.2, 0.2, 0.25])
BACKWARDS_DEGREES, SIDEWAYS_DEGREES, FOLDED_DEGREES = 45, 60, 150
CLEAR_THUMB = 0.15


def track_shape(episode: Measurements) -> Iterator[Outcome]:
    yield from untracked("track_shape", episode)
    tracks = paths(episode)
    hands = []
    for path in tracks:
        if why := why_unmeasurable(path):
            is_lost = path.skeleton is not None and not len(path.rows)
            yield NotAssessed(check="track_shape", why=why, applies=is_lost)
        elif path.skeleton:
            # Interpolation shortens bones, and that is the gap's finding.
            real = ~lost_rows(path, losses(path, episode))[path.rows]
            if real.sum() >= FEWEST_ROWS:
                hands.append((path, path.skeleton, real))
            else:
                why = f"{path.name} has too few real readings."
                yield NotAssessed(check="track_shape", why=why, applies=True)
    builds = [_parts(path.sound[real], skeleton) for path, skeleton, real in hands]
    for place, (path, skeleton, real) in enumerate(hands):
        # One person's two hands are alike, which those of two people need not be.
        is_pair = len(hands) == 2 and {one.side for one, _, _ in hands} == {"left", "right"}
        is_pair = is_pair and hands[0][1] == hands[1][1]
        yield from _stretches(
            path, skeleton, real, builds[place], builds[1 - place] if is_pair else None
        )
        yield from _bends(path, skeleton, real)


def _parts(points: Floats, skeleton: Skeleton) -> Floats:
    """Rows by lengths: the five fingers from their knuckles, then every bone."""
    fingers = [bones.sum(axis=1) for bones in phalanges(points, skeleton)]
    inner, outer = np.array(skeleton.bones).T
    return np.column_stack([*fingers, lengths(points[:, outer] - points[:, inner])])


def _limits(parts: Floats, palm: float) -> Floats:
    """The change in each length that counts."""
    usual = np.median(parts, axis=0)
    wavering = np.median(np.abs(parts - usual), axis=0)
    is_finger = np.arange(len(usual)) < len(FINGERS)
    noise = np.where(is_finger, np.median(wavering[is_finger]), np.median(wavering[~is_finger]))
    share = np.where(is_finger, FINGER_STRETCH, BONE_STRETCH)
    limits: Floats = np.maximum(np.maximum(share * usual, LEAST_PALMS * palm), WAVERING * noise)
    return limits


def _stretches(
    path: Path, skeleton: Skeleton, real: Mask, parts: Floats, other: Floats | None
) -> Iterator[Finding]:
    names = [*FINGERS]
    for name, finger in zip(FINGERS, skeleton.fingers, strict=True):
        names += [f"{name}'s bone {number + 1} from the wrist" for number in range(len(finger))]
    usual, limits = np.median(parts, axis=0), _limits(parts, path.palm)
    proper = _proper(usual, limits, skeleton, other)
    if (proper != usual).any():
        part = int(np.argmax(proper != usual))
        yield _stretch(path, None, names[part], usual[part] / proper[part])
        return
    change = parts - usual
    for start, stop in _lasting(path, (np.abs(change) >= limits).sum(axis=1) > 0):
        level = np.median(change[start:stop], axis=0)
        unsteady = np.median(np.abs(np.diff(change[start:stop], axis=0)), axis=0)
        # Jitter also changes lengths, but anew in each row.
        if (sure := np.abs(level) >= np.maximum(limits, UNSTEADINESS * unsteady)).any():
            part = int(sure.argmax())
            factor = 1 + level[part] / max(usual[part], LEAST_PALMS * path.palm)
            yield _stretch(path, _rows(path, real, (start, stop)), names[part], factor)


def _proper(usual: Floats, limits: Floats, skeleton: Skeleton, other: Floats | None) -> Floats:
    """The usual lengths, with any that is wrong replaced by what the other hand or fingers give."""
    count = len(FINGERS)
    proper = usual.copy()
    if len(skeleton.fingers[0]) < 4 or not usual[:count].all():
        return proper
    expected = PROPORTIONS * np.median(usual[:count] / PROPORTIONS)
    odd = np.abs(usual[:count] / expected - 1)
    proper[:count] = np.where(odd >= OUT_OF_PROPORTION, expected, usual[:count])
    if other is not None and (theirs := np.median(other, axis=0)).all():
        theirs *= np.median(usual / theirs)
        owner = [*range(count), *(n for n, finger in enumerate(skeleton.fingers) for _ in finger)]
        # Of two fingers that differ, the one that is further out of proportion is at fault.
        is_worse = (odd > np.abs(theirs[:count] / expected - 1))[owner]
        proper = np.where(is_worse & (np.abs(usual - theirs) >= limits), theirs, proper)
    return proper


def _stretch(path: Path, span: Span | None, name: str, factor: float) -> Finding:
    when = f"For {path.seconds(span):.2f} s" if span else "For most or all of the episode"
    return path.finding(
        span,
        check="track_shape",
        level="flag",
        message=f"{when} the {name} is {factor:.2f} times as long as it should be.",
        expected="Bones that keep their lengths, in the proportions of a hand.",
        remedy="Track it again, or fit a hand of fixed size to the points.",
        value=factor,
    )


def _bends(path: Path, skeleton: Skeleton, real: Mask) -> Iterator[Finding]:
    """Judges the two outer joints of each finger, which are hinges."""
    points = path.sound[real]
    thumb = leftness(path, skeleton)[0][real]
    hinge = np.cross(*palm_axes(points, skeleton))[:, None]
    # The thumb tells the palm's side row by row, so that a swap is not taken for a bend.
    inwards = np.where(np.abs(thumb) >= CLEAR_THUMB, np.sign(thumb), 0)[:, None]
    for name, finger in zip(FINGERS[1:], skeleton.fingers[1:], strict=True):
        bones = unit(np.diff(points[:, finger[-4:]], axis=1))
        inner, outer = bones[:, :-1], bones[:, 1:]
        angle = np.degrees(np.arccos((inner * outer).sum(axis=2).clip(-1, 1)))
        axis = unit(np.cross(inner, outer))
        towards = (axis * hinge).sum(axis=2)
        ways = {
            "back on itself": angle >= FOLDED_DEGREES,
            "backwards": (angle >= BACKWARDS_DEGREES) & (towards * inwards < -0.5),
            "sideways": (angle >= SIDEWAYS_DEGREES) & (np.abs(towards) < 0.35),
        }
        wrong = np.any([*ways.values()], axis=0)
        for start, stop in _lasting(path, wrong.any(axis=1)):
            way = max(ways, key=lambda one: ways[one][start:stop].sum())
            span = _rows(path, real, (start, stop))
            degrees = np.median(angle[start:stop][wrong[start:stop]])
            yield Finding.at(
                path.log,
                span,
                check="track_shape",
                level="flag",
                stream=path.name,
                message=f"For {path.seconds(span):.2f} s the {name} bends {way}, "
                f"by {degrees:.0f}°.",
                expected="Finger joints that bend towards the palm.",
                remedy="Track the stretch again, with limits on the joints.",
            )


def _lasting(path: Path, wrong: Mask) -> list[Span]:
    fewest = max(path.rows_in(SHORTEST_S), 2)
    spans = [(start, stop) for start, stop in runs(wrong) if stop - start >= fewest]
    return joined(spans, path.rows_in(JOINED_S))


def _rows(path: Path, real: Mask, span: Span) -> Span:
    rows = path.rows[real]
    return int(rows[span[0]]), int(rows[span[1] - 1]) + 1
