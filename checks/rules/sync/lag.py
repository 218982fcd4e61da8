"""Is each picture in step with the joint log?"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from checks.findings import Finding, NotAssessed, Outcome
from checks.measurements import Footage, Measurements
from checks.rules.coverage import unseen
from checks.rules.sync.alignment import OFFSETS_S, Match, views
from rubrics.thresholds import default

# A sound camera is a little late and never early, so a smaller lead than lag is a fault.
EARLY_S = 0.2
TOLD_CORRELATION, TOLD_EVIDENCE, TOLD_LEAD = 0.3, 1.6, 0.2
# Chance has more room to find a match the further away it looks, so that takes more evidence.
CLEAR_EVIDENCE, EVIDENCE_A_SECOND = 1.7, 0.25
CLEAR_LEAD = 0.5
AGREE_S = 0.15
DRIFT_S = 0.4
DRIFT_CORRELATION = 0.5
# In less time there are too few starts and stops to fit two offsets.
SHORTEST_DRIFT_S = 8
NOTED_DRIFT_LEAD, CLEAR_DRIFT_LEAD = 0.8, 1.25


def offsets(episode: Measurements) -> dict[str, float]:
    """How far each picture runs behind the log, in seconds, wherever that can be told."""
    return {name: match.offset_s for name, match in _matches(episode).items() if _told(match)}


def camera_lag(
    episode: Measurements, *, threshold: float = default("camera_lag")
) -> Iterator[Outcome]:
    logs = [
        log
        for log in episode.logs
        if any(trace.role in ("state", "action") for trace in log.traces + log.absent)
    ]
    if not logs or not episode.cameras:
        yield from unseen("camera_lag", [], kind="joint log" if episode.cameras else "camera")
        return
    yield from unseen("camera_lag", [*episode.cameras, *logs], kind="camera")
    matches = _matches(episode)
    for camera in episode.cameras:
        match = matches.get(camera.name)
        if match and (drift := _drift(camera, match)) and drift.level == "flag":
            yield drift
        elif match and _told(match):
            if not -min(EARLY_S, threshold) < match.offset_s < threshold:
                yield _lag(camera, match, list(matches.values()))
            if drift:
                yield drift
        elif not camera.failure and not any(log.failure for log in logs):
            why = f"{camera.name} and the log share too few starts and stops to be lined up."
            yield NotAssessed(check="camera_lag", why=why, applies=True)


def _matches(episode: Measurements) -> dict[str, Match]:
    return {view.camera.name: best for view in views(episode) if (best := view.best)}


def _told(match: Match) -> bool:
    peaked = 0 < match.best < len(OFFSETS_S) - 1 and match.lead_over_others >= TOLD_LEAD
    return peaked and match.correlation >= TOLD_CORRELATION and match.evidence >= TOLD_EVIDENCE


_found = partial(Finding, check="camera_lag", expected="A picture in step with the log.")


def _lag(camera: Footage, match: Match, matches: list[Match]) -> Finding:
    agreeing = [each for each in matches if abs(each.offset_s - match.offset_s) <= AGREE_S]
    lead = np.linalg.norm([each.lead_over_in_step for each in agreeing])
    evidence = max(each.evidence for each in agreeing)
    needed = CLEAR_EVIDENCE + EVIDENCE_A_SECOND * abs(match.offset_s)
    clear = lead >= CLEAR_LEAD and evidence >= needed
    return _found(
        level="flag" if clear else "note",
        stream=camera.name,
        message=f"The picture runs {_offset(match.offset_s)} the log. Their motions correlate at "
        f"{match.correlation:.2f} once shifted.",
        remedy=f"Retime the camera by {-match.offset_s:+.2f} s, and stamp frames at capture.",
        file=camera.file,
        value=match.offset_s,
    )


def _drift(camera: Footage, match: Match) -> Finding | None:
    if match.seconds < SHORTEST_DRIFT_S:
        return None
    correlation, course = match.drift
    first, last = float(course[0]), float(course[-1])
    lead = match.lead(correlation, match.correlation)
    if abs(last - first) < DRIFT_S or correlation < DRIFT_CORRELATION or lead < NOTED_DRIFT_LEAD:
        return None
    return _found(
        level="flag" if lead >= CLEAR_DRIFT_LEAD else "note",
        stream=camera.name,
        message=f"The picture drifts. It starts {_apart(first)} the log, "
        f"and ends {_apart(last)} it.",
        remedy="Retime the camera from its capture times, and look for dropped frames.",
        file=camera.file,
        value=round(first if abs(first) > abs(last) else last, 3),
    )


def _apart(offset_s: float) -> str:
    return "in step with" if abs(offset_s) < AGREE_S else _offset(offset_s)


def _offset(offset_s: float) -> str:
    return f"{abs(offset_s):.2f} s {'behind' if offset_s > 0 else 'ahead of'}"
