"""How long an episode says it is, without decoding it."""

from contextlib import suppress

import av

from episodes.formats.episode import Camera, Episode
from episodes.formats.errors import NotRead
from episodes.formats.frames import open_video
from episodes.formats.signals import read_signals
from episodes.formats.sources import Video


def declared_duration_s(episode: Episode) -> float | None:
    if episode.fps and episode.length:
        return episode.length / episode.fps
    if episode.duration_s:
        return episode.duration_s
    ends = [_end_s(episode, camera) for camera in episode.cameras]
    if not episode.cameras:
        with suppress(NotRead):
            ends = [float(signal.times[-1]) for signal in read_signals(episode).values()]
    return max(ends, default=0) or None


def _end_s(episode: Episode, camera: Camera) -> float:
    if not isinstance(video := camera.source, Video):
        return 0
    if video.window:
        return camera.start_s + video.window.end_s - video.window.start_s
    with suppress(av.FFmpegError, OSError):
        if (path := episode.root / video.path).is_file():
            with open_video(path) as file:
                return camera.start_s + file.duration / av.time_base if file.duration else 0
    return 0
