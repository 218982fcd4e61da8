"""A piece's videos, one file for each camera, and a sample of each camera's pixels."""

from collections.abc import Callable, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path

import numpy as np

from episodes.formats import Unreadable
from episodes.formats.frames import read_frames
from episodes.formats.sources import Video
from episodes.writers.lerobot.meta import Meta, Sample
from episodes.writers.lerobot.pixels import sampled_pixels
from episodes.writers.lerobot.rows import Take
from episodes.writers.packets import delay_of
from episodes.writers.pieces import Piece
from episodes.writers.spans import camera_for
from episodes.writers.staging import naming
from episodes.writers.video import Clock, write_video
from inputs.locations import copy

SAMPLED_FRAMES = 32


class VideoWriter:
    def __init__(self, pieces: Sequence[Piece], meta: Meta) -> None:
        self._meta = meta
        # LeRobot cannot join a file to one whose frames are decoded less far ahead.
        self._delays: dict[str, int] = {}
        for piece in {piece.source.root: piece for piece in pieces}.values():
            for name in (camera.name for camera in piece.source.cameras):
                camera = camera_for(piece, name)
                if isinstance(video := camera.source, Video):
                    with naming(piece, camera):
                        delay = delay_of(piece.source.root, video)
                    self._delays[name] = max(delay, self._delays.get(name, 0))

    def write(self, take: Take, path_for: Callable[[str], Path]) -> dict[str, Sample]:
        samples = {}
        for name in (camera.name for camera in take.piece.source.cameras):
            camera = camera_for(take.piece, name)
            with naming(take.piece, camera):
                samples[name] = self._sample(take, name)
                if isinstance(camera.source, Video):
                    self._write(take, name, camera.source, path_for(name))
        return samples

    def _write(self, take: Take, name: str, video: Video, path: Path) -> None:
        source, meta = take.piece.source, self._meta
        is_whole = meta.plan.verbatim and not video.window
        if is_whole and not meta.shares_files and video.path.lower().endswith(".mp4"):
            copy(source.root / video.path, path)
        else:
            clock = Clock.even(len(take.table), meta.plan.fps, self._delays.get(name, 0))
            write_video(source, camera_for(take.piece, name), take.first_frame(name), clock, path)

    def _sample(self, take: Take, name: str) -> Sample:
        """Decodes every frame that is kept, and so finds any that is missing."""
        first, count, found, pixels = take.first_frame(name), len(take.table), 0, []
        with closing(read_frames(take.piece.source, camera_for(take.piece, name))) as frames:
            for frame in islice(frames, first, first + count):
                if found % max(count // SAMPLED_FRAMES, 1) == 0:
                    pixels.append(sampled_pixels(frame.picture, self._meta.features[name]))
                found += 1
        if found < count:
            raise Unreadable(f"The camera {name} has {found:,} frames for {count:,} rows.")
        return Sample(np.concatenate(pixels), len(pixels))
