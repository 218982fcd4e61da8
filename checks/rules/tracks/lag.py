"""Are the tracks in step with the picture?"""

from collections.abc import Iterator

from checks.findings import Finding, NotAssessed, Outcome
from checks.latest import cache_latest
from checks.measurements import Footage, Measurements
from checks.rules.tracks.alignment import Match, match
from checks.rules.tracks.path import paths, untracked
from checks.rules.tracks.sightings import Sighting, cameras_of, sightings
from rubrics.thresholds import default

TOLD_CORRELATION, TOLD_LEAD = 0.25, 0.1
# By how much the shifted tracks must fit better than they do as recorded.
CLEAR_GAIN = 0.12


def offsets(episode: Measurements) -> dict[str, float]:
    """How far each picture runs behind the tracks, in seconds, wherever that can be told."""
    return {camera.name: fit.offset_s for camera, _, fit in _matches(episode) if _told(fit)}


def track_lag(
    episode: Measurements, *, threshold: float = default("track_lag")
) -> Iterator[Outcome]:
    yield from untracked("track_lag", episode)
    matches = _matches(episode)
    if not matches and (tracks := paths(episode)):
        unread = any(c.failure for path in tracks for c in cameras_of(path, episode))
        why = "No track can be placed in a picture."
        yield NotAssessed(check="track_lag", why=why, applies=unread)
    for camera, seen, fit in matches:
        if not _told(fit):
            why = f"The tracks and {camera.name} share too little motion to be lined up."
            yield NotAssessed(check="track_lag", why=why, applies=True)
        elif abs(fit.offset_s) >= threshold:
            way = "ahead of" if fit.offset_s > 0 else "behind"
            yield Finding(
                check="track_lag",
                level="flag" if fit.correlation - fit.in_step >= CLEAR_GAIN else "note",
                stream=camera.name,
                message=f"The tracks run {abs(fit.offset_s):.2f} s {way} the picture. Their "
                f"motions match at {fit.correlation:.2f} once shifted, and at "
                f"{fit.in_step:.2f} as recorded.",
                expected="Tracks in step with the picture.",
                remedy=f"Retime the tracks by {fit.offset_s:+.2f} s, and stamp them with the time "
                "of the frame that they were found in.",
                file=seen[0].path.log.file,
                value=fit.offset_s,
            )


@cache_latest
def _matches(episode: Measurements) -> list[tuple[Footage, list[Sighting], Match]]:
    seen = [one for path in paths(episode) for one in sightings(path, episode)]
    return [
        (camera, own, match(camera, own))
        for camera in episode.cameras
        if len(camera.change_maps) and (own := [one for one in seen if one.camera is camera])
    ]


def _told(fit: Match) -> bool:
    return fit.correlation >= max(TOLD_CORRELATION, fit.rival + TOLD_LEAD)
