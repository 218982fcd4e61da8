"""Faults that last a whole episode, and show only beside the same camera in other episodes."""

from collections.abc import Iterator

import numpy as np

from checks.findings import Outcome
from checks.measurements import Measurements
from checks.relative.reference import Profile, Reference
from checks.relative.usual import Usual
from checks.rules.pictures.focus import BLURRED, SOFTER, in_pixels, sharpest, soft_width
from checks.rules.pictures.light import EXPOSURE, GLARING_SHARE
from checks.rules.pictures.repeats import DOUBLED_SHARE, REPEATS, Holds
from checks.rules.views import blank, views

EDGE, SOFT = "out_of_focus.edge_px:", "out_of_focus.soft_px:"
HIGHLIGHTS, CLIPPED = "exposure.highlights:", "exposure.clipped:"
REPEATED = "repeated_frames.share:"
DEVIATIONS = 4
DIMMER = 0.55


def numbers(episode: Measurements) -> dict[str, float]:
    found = {}
    for camera in views(episode):
        seen = ~blank(camera)
        if seen.mean() < 0.5:
            continue
        found[HIGHLIGHTS + camera.name] = float(np.median(camera.levels[seen, -1]))
        found[CLIPPED + camera.name] = float(np.median(camera.clipped[seen]))
        if (width := sharpest(camera)) is not None:
            found[EDGE + camera.name] = in_pixels(camera, width)
            found[SOFT + camera.name] = in_pixels(camera, soft_width(camera))
        if (share := Holds.of(camera).repeated_share) is not None:
            found[REPEATED + camera.name] = share
    return found


def softer_than_usual(profile: Profile, reference: Reference) -> Iterator[Outcome]:
    for name, width, usual in _beside_others(EDGE, profile, reference):
        if width >= max(SOFTER * usual.median, profile.numbers[SOFT + name]):
            message = (
                f"The picture is blurred throughout: its edges are {width:.1f} pixels wide, "
                f"against {usual.median:.1f} in other episodes."
            )
            yield BLURRED.throughout(name, message, width)


def lit_unlike_usual(profile: Profile, reference: Reference) -> Iterator[Outcome]:
    for name, level, usual in _beside_others(HIGHLIGHTS, profile, reference):
        if level <= DIMMER * usual.median:
            message = (
                f"The picture is too dark throughout: its highlights reach {level:.0f} of 255, "
                f"against {usual.median:.0f} in other episodes."
            )
            yield EXPOSURE.throughout(name, message, level)
    for name, share, usual in _beside_others(CLIPPED, profile, reference):
        if share >= usual.median + GLARING_SHARE:
            message = (
                f"The picture is too bright throughout: {share:.0%} of it is pure white, "
                f"against {usual.median:.0%} in other episodes."
            )
            yield EXPOSURE.throughout(name, message, share)


def repeats_more_than_usual(profile: Profile, reference: Reference) -> Iterator[Outcome]:
    for name, share, usual in _beside_others(REPEATED, profile, reference):
        if share >= 1 - (1 - usual.median) * (1 - DOUBLED_SHARE):
            message = (
                f"{share:.0%} of the frames in motion repeat the one before, "
                f"against {usual.median:.0%} in other episodes."
            )
            yield REPEATS.throughout(name, message, share)


def _beside_others(
    prefix: str, profile: Profile, reference: Reference
) -> Iterator[tuple[str, float, Usual]]:
    """Each camera whose number lies well outside the spread of the reference."""
    for key, value in profile.numbers.items():
        usual = reference.overall.get(key) if key.startswith(prefix) else None
        if usual and abs(value - usual.median) > DEVIATIONS * usual.spread:
            yield key.removeprefix(prefix), value, usual
