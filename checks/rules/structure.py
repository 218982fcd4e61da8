"""Are the files there, sound, and what the metadata says they are?"""

from collections.abc import Iterator
from functools import partial

from checks.findings import Finding, NotAssessed, Outcome
from checks.measurements import Footage, Logbook, Measurements
from checks.rules.coverage import unseen
from rubrics.check_ids import CheckId

RATE_TOLERANCE = 0.02
# LeRobot's `tolerance_s`: it raises an error if no frame lies this near to the time it seeks.
START_TOLERANCE_S = 1e-4
SLACK_PERIODS = 1.5
# Recorders start and stop their streams one after another.
SLACK_BETWEEN_CLOCKS_S = 1.0
CODEC_OF_ENCODER = {
    "libsvtav1": "av1",
    "libaom-av1": "av1",
    "libdav1d": "av1",
    "av01": "av1",
    "libx264": "h264",
    "avc1": "h264",
    "libx265": "hevc",
    "h265": "hevc",
    "libvpx-vp9": "vp9",
    "mp4v": "mpeg4",
}

mismatch = partial(
    Finding,
    check="index_mismatch",
    level="flag",
    remedy="Write the dataset's metadata again from its files.",
)


def missing_stream(episode: Measurements) -> Iterator[Outcome]:
    missing = partial(
        Finding,
        check="missing_stream",
        expected="Every stream that the dataset declares.",
        remedy="Copy or download it again. If it was never recorded, drop the episode.",
    )
    yield from _not_read("missing_stream", episode)
    for stream in episode.streams:
        if stream.failure and stream.failure.missing:
            why = stream.failure.why
            yield missing(level="flag", stream=stream.name, message=why, file=stream.file)
    for log in episode.logs:
        for trace in [] if log.failure else log.absent:
            yield missing(
                level="note" if trace.role == "other" else "flag",
                stream=trace.name,
                message="The log has no such column.",
                file=log.file,
            )


def unreadable(episode: Measurements) -> Iterator[Outcome]:
    yield from _not_read("unreadable", episode)
    for stream in episode.streams:
        if (failure := stream.failure) and not (failure.missing or failure.not_read):
            start_s = failure.at_s
            end_s = episode.duration_s or 0
            yield Finding(
                check="unreadable",
                level="flag",
                stream=stream.name,
                start_s=start_s,
                end_s=None if start_s is None else max(end_s, start_s + (stream.period_s or 0.001)),
                message=failure.why,
                expected="A file that reads from start to end.",
                remedy="Copy or download it again. If the original is damaged, trim or drop it.",
                file=stream.file,
            )


def _not_read(check: CheckId, episode: Measurements) -> Iterator[NotAssessed]:
    for stream in episode.streams:
        if (failure := stream.failure) and failure.not_read and not failure.missing:
            yield NotAssessed(check=check, why=failure.why, applies=True)


def frame_count(episode: Measurements) -> Iterator[Outcome]:
    if episode.fps is None and not episode.logs:
        why = "The episode has no rows to count its frames against."
        yield NotAssessed(check="frame_count", why=why, applies=False)
        return
    yield from unseen("frame_count", episode.cameras and episode.streams, kind="camera")
    logs = [log for log in episode.logs if not log.failure]
    for camera in (camera for camera in episode.cameras if not camera.failure):
        found = [each for log in logs for each in _miscounts(camera, log, episode.fps)]
        # Logs of one length all say the same.
        yield from {(each.start_s, each.end_s): each for each in found}.values()


def _miscounts(camera: Footage, log: Logbook, fps: float | None) -> Iterator[Finding]:
    found = partial(
        Finding,
        check="frame_count",
        level="flag",
        stream=camera.name,
        remedy="Encode the video again, or trim both to the part that matches.",
        file=camera.file,
    )
    if fps and log.fps == fps:
        if camera.count != log.count:
            longer = camera if camera.count > log.count else log
            start_s, end_s = longer.interval((min(camera.count, log.count), longer.count))
            yield found(
                start_s=start_s,
                end_s=end_s,
                message=f"The video has {camera.count} frames for {log.count} rows.",
                expected="One frame for each row.",
                value=camera.count - log.count,
            )
    elif camera.count and log.count and _runs_throughout(log):
        slack_s = SLACK_PERIODS * max(camera.period_s, log.period_s)
        if log.stamps_s is not None:
            slack_s = max(slack_s, SLACK_BETWEEN_CLOCKS_S)
        if abs(camera.end_s - log.end_s) > slack_s + 1e-3:
            yield found(
                start_s=max(min(camera.end_s, log.end_s), 0),
                end_s=max(camera.end_s, log.end_s),
                message=f"The video ends at {camera.end_s:.2f} s, "
                f"and {log.name} at {log.end_s:.2f} s.",
                expected="Streams that end together.",
                value=round(camera.end_s - log.end_s, 4),
            )


def _runs_throughout(log: Logbook) -> bool:
    """Commands and tracks that keep their own clock may fall silent."""
    return bool(log.fps) or any(trace.role == "state" for trace in log.traces)


def index_mismatch(episode: Measurements) -> Iterator[Outcome]:
    yield from map(Finding.of, episode.defects)
    if episode.fps is None:
        why = "The episode has no index to compare with its files."
        yield NotAssessed(check="index_mismatch", why=why, applies=False)
        return
    yield from unseen("index_mismatch", episode.streams, kind="stream")
    for log in episode.logs:
        if log.count:
            yield from _log_mismatches(log, episode.length if log.fps == episode.fps else None)
    for camera in episode.cameras:
        if camera.count:
            yield from _camera_mismatches(camera, episode.fps)


def _log_mismatches(log: Logbook, length: int | None) -> Iterator[Finding]:
    found = partial(mismatch, stream=log.name, file=log.file)
    if length not in (None, log.count):
        yield found(message=f"The log has {log.count} rows.", expected=f"{length}, as declared.")
    if log.misnumbered_rows:
        yield found(
            message=f"frame_index is out of sequence in {log.misnumbered_rows} rows.",
            expected="Rows numbered from 0, with none skipped or repeated.",
        )
    if log.foreign_rows:
        yield found(
            message=f"{log.foreign_rows} rows carry another episode's episode_index.",
            expected="Only this episode's rows.",
        )


def _camera_mismatches(camera: Footage, fps: float) -> Iterator[Finding]:
    found = partial(mismatch, stream=camera.name, file=camera.file)
    declared = (camera.declared_codec or "").lower()
    if declared and CODEC_OF_ENCODER.get(declared, declared.split("_")[0]) != camera.codec:
        yield found(
            level="note",
            message=f"The video is encoded as {camera.codec}.",
            expected=f"{declared}, as declared.",
        )
    # Some containers keep times in whole milliseconds.
    if camera.period_s and abs(camera.period_s - 1 / fps) > max(RATE_TOLERANCE / fps, 0.001):
        yield found(
            message=f"The video plays at {1 / camera.period_s:.3g} frames a second.",
            expected=f"{fps:g}, as declared.",
        )
    if abs(camera.start_error_s) > START_TOLERANCE_S:
        yield found(
            message=f"The first frame lies {camera.start_error_s:+.4f} s from its declared time.",
            expected=f"A from_timestamp within {START_TOLERANCE_S:g} s of a frame, "
            "or LeRobot refuses to load the episode.",
            remedy="Set from_timestamp to the time of the episode's first frame in the video.",
        )
