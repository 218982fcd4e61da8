"""A piece's videos, one file for each camera, and a sample of each camera's pixels."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

import numpy as np

from episodes.formats import Unreadable
from episodes.formats.episode import Images, Video
from episodes.formats.frames import Frame, read_frames
from episodes.formats.parquet import Floats
from episodes.writers.lerobot.meta import Meta, Sample
from episodes.writers.lerobot.rows import Take
from episodes.writers.spans import camera_for
from episodes.writers.video import encode, remux
from inputs.locations import copy

SAMPLED_FRAMES, SAMPLED_SIDE = 32, 32


def write_films(take: Take, meta: Meta, path_for: Callable[[str], Path]) -> dict[str, Sample]:
    return {one.name: _write(take, meta, one.name, path_for) for one in take.piece.source.cameras}


def _write(take: Take, meta: Meta, name: str, path_for: Callable[[str], Path]) -> Sample:
    source, camera = take.piece.source, camera_for(take.piece, name)
    first, count, fps = take.first_frame(name), len(take.table), meta.plan.fps
    pixels: list[Floats] = []
    with closing(read_frames(source, camera)) as played:
        frames = _sampling(islice(played, first, first + count), pixels, count)
        if isinstance(camera.source, Images) or _copy(take, meta, name, path_for(name)):
            found = sum(1 for _ in frames)
        else:
            timed = ((number / fps, frame.picture) for number, frame in enumerate(frames))
            found = encode(timed, path_for(name), fps=fps, codec=meta.codec_of(name))
    if found < count:
        raise Unreadable(f"The camera {name} has {found:,} frames for {count:,} rows.")
    return Sample(np.concatenate(pixels), len(pixels))


def _copy(take: Take, meta: Meta, name: str, path: Path) -> bool:
    """False if the frames must be encoded."""
    root, video = take.piece.source.root, camera_for(take.piece, name).source
    if not isinstance(video, Video):
        return False
    first, count = take.first_frame(name), len(take.table)
    is_whole = meta.plan.verbatim and not video.window
    if is_whole and not meta.shares_files and video.path.lower().endswith(".mp4"):
        copy(root / video.path, path)
        return True
    return remux(root, video, first, count, path, fps=meta.plan.fps)


def _sampling(frames: Iterable[Frame], pixels: list[Floats], count: int) -> Iterator[Frame]:
    for number, frame in enumerate(frames):
        if number % max(count // SAMPLED_FRAMES, 1) == 0:
            rgb = frame.picture.to_ndarray(format="rgb24")
            step = max(min(rgb.shape[:2]) // SAMPLED_SIDE, 1)
            pixels.append(rgb[::step, ::step].reshape(-1, 3) / 255)
        yield frame
