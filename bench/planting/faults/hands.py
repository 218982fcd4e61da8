"""What a hand tracker gets wrong without a sign of it: every row is there, and looks plausible."""

import numpy as np
from scipy.interpolate import CubicSpline, PchipInterpolator, make_interp_spline
from scipy.spatial.transform import Rotation

from planting.fault import Draw, Planted, seconds
from planting.take import Floats, Take

HANDS = ("left_hand", "right_hand")
JITTER_M = 0.003
# Each from its knuckle to its tip.
FINGERS = {
    "thumb": range(1, 5),
    "index": range(6, 10),
    "middle": range(11, 15),
    "ring": range(16, 20),
    "little": range(21, 25),
}


def steady_jitter(take: Take, draw: Draw) -> Planted:
    name, hand = _either(take, draw)
    how = draw.variant("every point", "whole hand", "every point, 3 mm in all", "fingertips")
    noise = draw.rng.normal(0, JITTER_M, hand.shape)
    match how:
        case "whole hand":
            noise = noise[:, :1]
        case "every point, 3 mm in all":
            noise /= np.sqrt(3)
        case "fingertips":
            noise[:, ~np.isin(np.arange(25), [finger[-1] for finger in FINGERS.values()])] = 0
    return Planted(_with(take, name, hand + noise), {"how": how, "hand": name})


def filled_gap(take: Take, draw: Draw) -> Planted:
    """Anywhere in the take, even where the hand rests. The confidences stay as they were."""
    name, hand = _either(take, draw)
    span = draw.span(take.rows, draw.samples(0.5, 2, take.rate))
    how = draw.variant("straight lines", "cubic spline", "PCHIP")
    kept = np.delete(np.arange(take.rows), span)
    if how == "straight lines":
        hand[span] = make_interp_spline(kept, hand[kept], k=1)(span)
    else:
        hand[span] = (PchipInterpolator if how == "PCHIP" else CubicSpline)(kept, hand[kept])(span)
    return Planted(_with(take, name, hand), {"how": how, "hand": name}, seconds(span, take.rate))


def disguised_gap(take: Take, draw: Draw) -> Planted:
    name, hand = _either(take, draw)
    how = draw.variant("held", "copied", "from another take", "low confidence")
    span = draw.span(take.rows, draw.samples(0.5, 2, take.rate))
    match how:
        case "held":
            hand[span] = hand[span.start - 1]
        case "copied":
            source = draw.span(take.rows, len(span), lambda other: not set(other) & set(span))
            hand[span] = hand[source]
        case "from another take":
            other = draw.neighbour.signals[name].reshape(-1, 25, 3)
            piece = other[draw.span(len(other), len(span))]
            hand[span] = piece + (hand[span.start, 0] - piece[0, 0])
        case "low confidence":
            scores = take.signals[f"{name}_confidence"].copy()
            scores[span] *= draw.between(0, 0.3)
            take = take.with_signal(f"{name}_confidence", scores)
    return Planted(_with(take, name, hand), {"how": how, "hand": name}, seconds(span, take.rate))


def hands_exchanged(take: Take, draw: Draw) -> Planted:
    planted = take
    for suffix in draw.variant(("", "_confidence"), ("",)):
        for name, other in (HANDS, HANDS[::-1]):
            planted = planted.with_signal(name + suffix, take.signals[other + suffix])
    return Planted(planted, {})


def finger_stretches(take: Take, draw: Draw) -> Planted:
    name, hand = _either(take, draw)
    finger, factor = draw.one_of([*FINGERS]), draw.between(1.2, 1.6)
    how = draw.variant("for a while", "throughout", "swelling", "one bone for a while")
    span = draw.span(take.rows, draw.samples(0.5, 2, take.rate))
    span = range(take.rows) if how == "throughout" else span
    growth = np.zeros((take.rows, 3, 1))
    bones = [draw.one_of(range(3))] if how == "one bone for a while" else range(3)
    swell = np.sin(np.linspace(0, np.pi, len(span))) if how == "swelling" else np.ones(len(span))
    growth[np.ix_(span, bones)] = (factor - 1) * swell[:, None, None]
    joints = FINGERS[finger]
    hand[:, joints[1:]] += (np.diff(hand[:, joints], axis=1) * growth).cumsum(axis=1)
    details = {"how": how, "hand": name, "finger": finger, "factor": factor}
    return Planted(_with(take, name, hand), details, seconds(span, take.rate))


def finger_bends_back(take: Take, draw: Draw) -> Planted:
    """The middle joint of a finger turns the wrong way, and the bones keep their lengths."""
    name, hand = _either(take, draw)
    finger, degrees = draw.one_of([*FINGERS][1:]), draw.between(55, 100)
    span = draw.span(take.rows, draw.samples(0.5, 2, take.rate))
    knuckle, joint, *beyond = FINGERS[finger]
    for points in hand[span.start : span.stop]:
        bone = _unit(points[joint] - points[knuckle])
        across = (points[6] - points[21]) * (1 if name == "left_hand" else -1)
        turn = Rotation.from_rotvec(np.radians(degrees) * _unit(across - (across @ bone) * bone))
        reach = np.linalg.norm(np.diff(points[[joint, *beyond]], axis=0), axis=1).cumsum()
        points[beyond] = points[joint] + np.outer(reach, turn.apply(bone))
    details = {"hand": name, "finger": finger, "degrees": degrees}
    return Planted(_with(take, name, hand), details, seconds(span, take.rate))


def _either(take: Take, draw: Draw) -> tuple[str, Floats]:
    name = draw.one_of(HANDS)
    return name, take.signals[name].reshape(take.rows, -1, 3).copy()


def _with(take: Take, name: str, hand: Floats) -> Take:
    return take.with_signal(name, hand.reshape(take.rows, -1))


def _unit(vector: Floats) -> Floats:
    scaled: Floats = vector / np.linalg.norm(vector)
    return scaled
