"""Cutting an episode to the part that has both a row and a frame, as LeRobot needs."""

import math
from dataclasses import replace

import av

from episodes.formats.errors import reading
from episodes.formats.frames import open_video
from episodes.formats.sources import Video
from episodes.writers.pieces import Piece
from episodes.writers.staging import naming
from inputs.locations import Location

# Recorders stop their streams one after another. A person should see to a greater loss.
MOST_LOST_S = 0.5


def matched(piece: Piece) -> Piece:
    """The piece without its last frames that have no row, or its last few rows without a frame."""
    source = piece.source
    if piece.is_retimed or not (source.fps and source.length):
        return piece
    counts = set()
    for camera in source.cameras:
        if isinstance(camera.source, Video):
            with naming(piece, camera):
                counts.add(_count_frames(source.root, camera.source))
    if counts <= {source.length} or source.length - min(counts) > MOST_LOST_S * source.fps:
        return piece
    # A span that ends after the rows keeps them all, even if their declared number is too small.
    return replace(piece, span=(0, min(counts) / source.fps))


def _count_frames(root: Location, video: Video) -> int:
    """By their packets, so that nothing is decoded."""
    path, count = root / video.path, 0
    with reading(path, av.FFmpegError, kind="a video"), open_video(path) as container:
        stream = container.streams.best("video")
        assert isinstance(stream, av.VideoStream)
        start, stop = -math.inf, math.inf
        if window := video.window:
            origin, tick_s = stream.start_time or 0, float(stream.time_base or 1)
            start, stop = (
                origin + (time_s - 0.5 / window.fps) / tick_s
                for time_s in (window.start_s, window.end_s)
            )
            container.seek(max(int(start), origin), stream=stream)
        for packet in container.demux(stream):
            if packet.dts is not None and packet.dts >= stop:
                break
            count += bool(
                packet.size and not packet.is_discard and start <= (packet.pts or 0) < stop
            )
    return count
