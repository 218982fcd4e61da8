"""A row's times, set against its episode."""

from contextlib import suppress
from math import inf

import av

from episodes import formats
from episodes.formats.duration import declared_duration_s
from episodes.formats.frames import open_video
from episodes.formats.sources import Video
from inputs.tables import Row
from reviews.labels.marks import END_FRAME, START_FRAME
from rubrics.answers import TIME_SLACK_S


def timed(row: Row, episode: formats.Episode) -> Row:
    """The row with its frames as seconds. A time past the episode's end is refused."""
    if row[END_FRAME]:
        if not (rate := row.number("fps") or _frame_rate(episode)) or not 0 < rate < inf:
            raise row.error(f"the range is in frames, and {episode.name} has no frame rate.")
        start, end = (f"{int(row[frame]) / rate:.3f}" for frame in (START_FRAME, END_FRAME))
        row = row.with_cells({"start_s": start, "end_s": end})
    last = max(row.seconds("start_s") or 0, row.seconds("end_s") or 0)
    if last and (duration := declared_duration_s(episode)) and last > duration + TIME_SLACK_S:
        remedy = "Were its frames counted at another rate?" if row[END_FRAME] else "Give seconds."
        raise row.error(f"{last:g} s is past the episode's end at {duration:.1f} s. {remedy}")
    return row


def _frame_rate(episode: formats.Episode) -> float | None:
    if episode.fps:
        return episode.fps
    for camera in episode.cameras:
        if isinstance(camera.source, Video):
            path = episode.root / camera.source.path
            with suppress(av.FFmpegError, OSError, IndexError), open_video(path) as file:
                return float(file.streams.video[0].average_rate or 0)
    return None
