"""How long an episode says it is, without decoding it."""

from contextlib import suppress

import av

from episodes.formats.episode import Episode, Video
from episodes.formats.frames import VIDEO_ONLY


def declared_duration_s(episode: Episode) -> float | None:
    if episode.fps and episode.length:
        return episode.length / episode.fps
    durations = []
    for camera in episode.cameras:
        if isinstance(camera.source, Video) and (episode.root / camera.source.path).is_file():
            path = episode.root / camera.source.path
            with suppress(av.FFmpegError), av.open(path, container_options=VIDEO_ONLY) as video:
                durations.append((video.duration or 0) / av.time_base)
    return max(durations, default=0) or None
