"""Does a track in a picture's coordinates stay inside the picture?"""

from collections.abc import Iterator

import numpy as np

from checks.findings import Finding, NotAssessed, Outcome
from checks.measurements import Measurements
from checks.rules.tracks.path import Path, paths, untracked
from checks.series import runs

MARGIN = 0.005
FLAGGED_SHARE = 0.25
SHORTEST_S = 0.15


def out_of_frame(episode: Measurements) -> Iterator[Outcome]:
    yield from untracked("out_of_frame", episode)
    for path in paths(episode):
        if path.layout.units == "world":
            why = f"{path.name} is not in a picture's coordinates."
            yield NotAssessed(check="out_of_frame", why=why, applies=False)
        elif extent := _extent(path, episode):
            yield from _excursions(path, extent)
        else:
            why = f"The size of the picture that {path.name} refers to is unknown."
            yield NotAssessed(check="out_of_frame", why=why, applies=True)


def _extent(path: Path, episode: Measurements) -> tuple[int, int] | None:
    if path.layout.units == "normalised":
        return 1, 1
    sizes = {
        (camera.width, camera.height)
        for camera in episode.cameras
        if camera.width and path.layout.camera in (None, camera.name)
    }
    return sizes.pop() if len(sizes) == 1 else None


def _excursions(path: Path, extent: tuple[int, int]) -> Iterator[Finding]:
    # A tracker that clips its output leaves points in the last pixel, which the margin must cover.
    margin = MARGIN if extent == (1, 1) else np.maximum(MARGIN, 1 / np.array(extent))
    outside = (np.abs(path.points[:, :, :2] / extent - 0.5) >= 0.5 - margin).any(axis=2)
    present = ~path.missing
    share = (outside & present).sum(axis=1) / np.maximum(present.sum(axis=1), 1)
    for span in runs(share > 0):
        if path.seconds(span) < SHORTEST_S:
            continue
        shares = share[slice(*span)]
        sure = (shares >= FLAGGED_SHARE).sum() * path.log.period_s >= SHORTEST_S
        yield path.finding(
            span,
            check="out_of_frame",
            level="flag" if sure else "note",
            message=f"For {path.seconds(span):.2f} s, up to {shares.max():.0%} of the "
            f"{path.layout.kind} is at or past the picture's edge.",
            expected=f"The whole {path.layout.kind} in view.",
            remedy="Mask or trim the stretch, and aim the camera at the workspace.",
            value=float(shares.max()),
        )
