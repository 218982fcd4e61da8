"""Did each stream's clock tick steadily, and at the declared rate?"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from checks.findings import Finding, NotAssessed, Outcome
from checks.measurements import Logbook, Measurements, Stream
from checks.relative.usual import MAD_TO_SIGMA
from checks.rules.cameras import MOVING
from checks.rules.coverage import unseen
from checks.series import Floats, runs
from rubrics.check_ids import CheckId
from rubrics.thresholds import default

GAP_STEPS = 1.5
GAP_DEVIATIONS = 6
# A recorder that is late once in a while is ordinary; one that loses two samples running is not.
FLAGGED_GAP_STEPS = 2.9
HARMLESS_AT_REST_S = 0.5
JITTER = 0.25
FEWEST_STEPS = 10


def timestamp_gap(
    episode: Measurements, threshold: float = default("timestamp_gap")
) -> Iterator[Outcome]:
    yield from _unseen("timestamp_gap", episode)
    for stream, steps in _steps(episode):
        usual, deviation = _typical(steps)
        limit = max(threshold, GAP_STEPS * usual, usual + GAP_DEVIATIONS * deviation)
        steady = _should_be_steady(episode, stream, steps)
        for index in np.flatnonzero(steps > limit).tolist():
            sure = steady and steps[index] >= FLAGGED_GAP_STEPS * usual
            sure = sure and not (steps[index] < HARMLESS_AT_REST_S and _rests(stream, index))
            yield Finding.at(
                stream,
                (index, index + 2),
                check="timestamp_gap",
                level="flag" if sure else "note",
                message=f"Nothing was recorded for {steps[index]:.2f} s.",
                expected=f"A sample about every {usual:.3g} s.",
                remedy="Split or trim the episode at the gap, and look for load on the recorder.",
                value=round(float(steps[index]), 4),
            )


def _rests(stream: Stream, step: int) -> bool:
    """Whether the robot is still on both sides of a step and across it, so that nothing is lost."""
    speed = stream.speed if isinstance(stream, Logbook) else None
    return speed is not None and max(speed[step : step + 3]) < MOVING


def _should_be_steady(episode: Measurements, stream: Stream, steps: Floats) -> bool:
    """A plain video may store stillness as a pause, and a topic may speak only on a change."""
    if not isinstance(stream, Logbook):
        return bool(episode.fps or episode.logs)
    roles = {trace.role for trace in stream.traces}
    if stream.fps or "state" in roles:
        return True
    usual, deviation = _typical(steps)
    return "action" in roles and len(steps) >= FEWEST_STEPS and deviation <= JITTER * usual


def clock(episode: Measurements, threshold: float = default("clock")) -> Iterator[Outcome]:
    yield from _unseen("clock", episode)
    for stream, steps in _steps(episode):
        for start, stop in runs(steps <= 0):
            back_s = -steps[start:stop].sum()
            # Messages that arrive in one burst may share a stamp, where rows at a set rate may not.
            sure = isinstance(stream, Logbook) and bool(
                stream.fps or back_s or stop - start >= FEWEST_STEPS
            )
            repeat = f"{stop - start + 1} samples share one timestamp."
            yield Finding.at(
                stream,
                (start, stop + 1),
                check="clock",
                level="flag" if sure else "note",
                message=f"Time runs backwards by {back_s:.3g} s." if back_s else repeat,
                expected="Each timestamp later than the one before.",
                remedy="Retime the episode, and record from a monotonic clock.",
            )
        if isinstance(stream, Logbook) and stream.fps and (steps > 0).sum() >= FEWEST_STEPS:
            yield from _pace(
                stream, steps, stream.fps, threshold, in_step=stream.fps == episode.fps
            )


def _pace(
    log: Logbook, steps: Floats, fps: float, threshold: float, *, in_step: bool
) -> Iterator[Finding]:
    found = partial(Finding, check="clock", stream=log.name, file=log.file)
    usual, deviation = _typical(steps)
    last_s = log.stamps_s[-1] if log.stamps_s else None
    if (error := round(1 / (usual * fps) - 1, 4)) and abs(error) >= threshold:
        yield found(
            level="flag",
            message=f"Rows were recorded at {1 / usual:.3g} a second.",
            expected=f"{fps:g} a second, as declared.",
            remedy="Retime the episode, or declare the true rate.",
            value=error,
        )
    elif in_step and last_s and round(last_s * fps) >= log.count:
        yield found(
            level="note",
            message=f"The last timestamp is {last_s:.2f} s, after the last frame.",
            expected=f"{log.times_s[-1]:.2f} s, or a loader that seeks by time finds no frame.",
            remedy="Rewrite each timestamp as frame_index / fps.",
        )
    if deviation > JITTER * usual:
        yield found(
            level="note",
            message=f"The time between rows varies by {deviation / usual:.0%}.",
            expected=f"Less than {JITTER:.0%}.",
            remedy="Resample the log, and look for load on the recorder.",
        )


def _steps(episode: Measurements) -> Iterator[tuple[Stream, Floats]]:
    """The time from each sample to the next, on the stream's own clock; NaN where unknown."""
    for camera in episode.cameras:
        # The holes in a damaged video are reported as damage.
        if not camera.failure:
            yield camera, np.diff(camera.times_s)
    for log in episode.logs:
        if (stamps := log.stamps()) is not None:
            yield log, np.diff(stamps)


def _typical(steps: Floats) -> tuple[float, float]:
    """The median forward step, and a standard deviation that outliers do not move."""
    forward = steps[steps > 0]
    if not len(forward):
        return 0, 0
    usual = float(np.median(forward))
    return usual, MAD_TO_SIGMA * float(np.median(np.abs(forward - usual)))


def _unseen(check: CheckId, episode: Measurements) -> Iterator[NotAssessed]:
    yield from unseen(check, episode.streams, kind="stream")
    for log in episode.logs:
        if log.count and log.stamps_s is None:
            why = f"The stream {log.name} has no timestamps."
            yield NotAssessed(check=check, why=why, applies=log.expects_stamps)
