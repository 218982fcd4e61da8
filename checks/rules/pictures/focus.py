"""Is the picture sharp, and has it enough pixels?"""

from collections.abc import Iterator

import numpy as np

from checks.findings import Level, Outcome
from checks.measurements import Footage, Measurements
from checks.rules.pictures.steps import raised
from checks.rules.pictures.viewpoint import is_steady
from checks.rules.views import Fault, frames_in, joined, seconds, views, windows
from checks.series import Floats, Mask, Span, runs
from rubrics.thresholds import default

BLURRED = Fault(
    "out_of_focus",
    expected="Sharp edges.",
    remedy="Clean the lens and lock its focus. Trim the stretch or drop the episode.",
)
COARSE = Fault(
    "low_resolution",
    expected="A picture with enough pixels to train on.",
    remedy="Record at a higher resolution.",
)

# A sharp edge spans about two pixels. Thousandths of the picture excuse a very large one.
SOFT_PX, SOFT_WIDTH = 3.0, 5.0
BLURRED_PX, BLURRED_WIDTH = 4.2, 7.5
SOFTER, MUCH_SOFTER = 1.5, 2.0
SHORTEST_BLUR_S, PASSING_S = 0.4, 0.7
LEAST_CONTRAST = 40
USUAL_PX = 224


def out_of_focus(episode: Measurements) -> Iterator[Outcome]:
    yield from BLURRED.unseen(episode)
    for camera in views(episode):
        if (best := sharpest(camera)) is None:
            continue
        if best >= _width(camera, BLURRED_PX, BLURRED_WIDTH):
            message = f"The picture is blurred throughout: {_edges(camera, best)}."
            yield BLURRED.found(camera, None, "flag", message, in_pixels(camera, best))
            continue
        for span, level in _blurs(camera, best):
            width = float(np.median(camera.edge_width[slice(*span)]))
            if seconds(camera, span) >= SHORTEST_BLUR_S and width >= soft_width(camera):
                message = (
                    f"The picture is blurred for {seconds(camera, span):.1f} s: "
                    f"{_edges(camera, width)}, against {in_pixels(camera, best):.1f} elsewhere."
                )
                yield BLURRED.found(camera, span, level, message, in_pixels(camera, width))


def low_resolution(
    episode: Measurements, *, threshold: float = default("low_resolution")
) -> Iterator[Outcome]:
    """A shorter side under the threshold is a flag, and one under the usual size a note."""
    yield from COARSE.unseen(episode)
    for camera in views(episode):
        side, least = min(camera.width, camera.height), max(threshold, USUAL_PX)
        if side < least:
            message = f"The picture is {camera.width} by {camera.height} pixels."
            level: Level = "flag" if side < threshold else "note"
            finding = COARSE.found(camera, None, level, message, side)
            yield finding.model_copy(update={"expected": f"At least {least:g} pixels a side."})


def sharpest(camera: Footage) -> float | None:
    """The width of edges when the camera is at its best, if it ever shows any."""
    widths = camera.edge_width[_has_edges(camera)]
    return float(np.percentile(widths, 15)) if len(widths) else None


def soft_width(camera: Footage) -> float:
    return _width(camera, SOFT_PX, SOFT_WIDTH)


def in_pixels(camera: Footage, width: float) -> float:
    return width * max(camera.width, camera.height) / 1000


def _width(camera: Footage, pixels: float, thousandths: float) -> float:
    return max(pixels / in_pixels(camera, 1), thousandths)


def _edges(camera: Footage, width: float) -> str:
    return f"its edges are {in_pixels(camera, width):.1f} pixels wide"


def _has_edges(camera: Footage) -> Mask:
    enough: Mask = camera.levels[:, -1] - camera.levels[:, 0] >= LEAST_CONTRAST
    return enough


def _blurs(camera: Footage, best: float) -> Iterator[tuple[Span, Level]]:
    widths: Floats = np.where(_has_edges(camera), camera.edge_width, best) / best
    if widths.max() < SOFTER and is_steady(camera):
        return
    # Keyframes are sharper than the frames between them, so take the best of each three.
    softness = windows(windows(widths, 1).min(1), 1).max(1)
    gap = frames_in(camera, 0.3)
    if is_steady(camera):
        yield from ((span, "flag") for span in joined(runs(softness >= SOFTER), gap))
        return
    # A moving camera blurs by itself as it speeds up or nears a thing, but not all at once.
    for start, stop in joined(raised(np.log(softness), np.log(SOFTER), around=3), gap):
        inside = widths[start:stop]
        sides = (inside[:3], widths[max(start - 3, 0) : start]), (inside[-3:], widths[stop:][:3])
        steps = [np.median(edge) / outside.max() for edge, outside in sides if len(outside)]
        if np.median(inside) >= MUCH_SOFTER:
            sudden = min(steps, default=0) >= SOFTER and max(steps) >= MUCH_SOFTER
            gross = np.median(inside) >= MUCH_SOFTER**2 and max(steps, default=0) >= SOFTER
            lasting = seconds(camera, (start, stop)) >= PASSING_S
            yield (start, stop), "flag" if lasting and (sudden or gross) else "note"
