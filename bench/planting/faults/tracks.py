"""What goes wrong in a hand tracker or a segmenter."""

import numpy as np

from planting.fault import Draw, Planted, seconds
from planting.rigs import HAND_VIEW
from planting.take import Floats, Take

KEYPOINTS = 21
FINGERTIPS = [4, 8, 12, 16, 20]


def track_jitter(take: Take, draw: Draw) -> Planted:
    hand = _points(take)
    size = np.median(np.linalg.norm(np.ptp(hand, axis=1), axis=1))
    how = draw.variant("every point", "whole hand", "fingertips", "one leap")
    leaps = how == "one leap"
    span = draw.span(take.rows, draw.one_of([1, 2]) if leaps else draw.samples(0.4, 2, take.rate))
    share = draw.between(0.3, 0.8) if leaps else draw.between(0.04, 0.15)
    noise = draw.rng.normal(0, share * size, hand[span].shape)
    match how:
        case "every point":
            hand[span] += noise
        case "whole hand":
            hand[span] += noise[:, :1]
        case "fingertips":
            hand[np.ix_(span, FINGERTIPS)] += noise[:, FINGERTIPS]
        case "one leap":
            hand[span] += noise[0, 0] / np.linalg.norm(noise[0, 0]) * share * size
    return Planted(_with(take, hand), {"how": how, "of_hand": share}, seconds(span, take.rate))


def track_gap(take: Take, draw: Draw) -> Planted:
    hand = _points(take)
    how = draw.variant("nan", "zeros", "last pose held")
    span = draw.span(take.rows, draw.samples(1 if "held" in how else 0.3, 3, take.rate))
    hand[span] = {"nan": np.nan, "zeros": 0}.get(how, hand[span.start])
    return Planted(_with(take, hand), {"how": how}, seconds(span, take.rate))


def track_swap(take: Take, draw: Draw) -> Planted:
    span = draw.span(take.rows, draw.samples(0.2, 4, take.rate))
    span = draw.variant(span, span, range(span.start, take.rows))
    right, left = take.signals["right_hand"].copy(), take.signals["left_hand"].copy()
    right[span], left[span] = left[span], right[span]
    planted = take.with_signal("right_hand", right).with_signal("left_hand", left)
    return Planted(planted, {}, seconds(span, take.rate))


def out_of_frame(take: Take, draw: Draw) -> Planted:
    """The hand glides over an edge and back. Some trackers keep their points inside the picture."""
    hand = _points(take)
    glide = take.rate
    trip = draw.span(take.rows, 2 * glide + draw.samples(0.7, 3, take.rate))
    away = trip[glide:-glide]
    axis, far = draw.one_of([0, 1]), draw.one_of([False, True])
    share = draw.between(0.4, 0.95)
    crossing = np.quantile(hand[away, :, axis], 1 - share if far else share)
    corners = [trip.start, away.start, away.stop, trip.stop]
    progress = np.interp(np.arange(take.rows), corners, [0, 1, 1, 0])
    eased = (1 - np.cos(np.pi * progress)) / 2
    hand[:, :, axis] += eased[:, None] * (far * HAND_VIEW[axis] - crossing)
    if clamped := draw.variant(False, True):
        hand = hand.clip(0, np.subtract(HAND_VIEW, 1))
    edge = [["left", "right"], ["top", "bottom"]][axis][far]
    details = {"edge": edge, "share_outside": share, "clamped": clamped}
    return Planted(_with(take, hand), details, seconds(away, take.rate))


def mask_jump(take: Take, draw: Draw) -> Planted:
    """The mask loses most of the hand, or spills onto the background."""
    area = take.signals["hand_mask"].copy()
    factor = draw.variant(draw.between(0.05, 0.45), draw.between(2, 5))
    span = draw.span(take.rows, draw.one_of([1, draw.samples(0.1, 3, take.rate)]))
    span = draw.variant(span, span, range(span.start, take.rows))
    area[span] = (area[span] * factor).round()
    interval = seconds(range(span.start - 1, span.stop), take.rate)
    return Planted(take.with_signal("hand_mask", area), {"factor": factor}, interval)


def _points(take: Take) -> Floats:
    return take.signals["right_hand"].reshape(take.rows, KEYPOINTS, -1).copy()


def _with(take: Take, hand: Floats) -> Take:
    return take.with_signal("right_hand", hand.reshape(take.rows, -1))
