"""A camera's frames as a video that any browser plays, and that says nothing of its source."""

from collections.abc import Iterator
from contextlib import closing, suppress
from fractions import Fraction
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from PIL.Image import Image, fromarray

from episodes.formats.episode import Camera, Episode
from episodes.formats.errors import Unreadable
from episodes.formats.frames import USUAL_FPS, Frame, read_frames
from inputs.locations import Location, opened

TICKS_PER_S = 90_000
BT601 = 6
MP4 = {"movflags": "+faststart", "fflags": "+bitexact"}
# Without this, x264's AVX-512 code gives the same frames other bytes, and so another digest.
REPEATABLE = {"x264-params": "cpu-independent=1"}
# Short groups without B-frames keep stepping back by one frame quick.
H264 = {"preset": "veryfast", "crf": "21", "g": "10", "bf": "0", "flags": "+bitexact"}


def write_clip(episode: Episode, camera: Camera, destination: Path) -> list[float]:
    """Write the clip whole or not at all, and return each frame's time in it.

    Times are the episode's: a camera that starts late shows its first frame until then.
    A damaged video gives the frames that do decode. `Unreadable` means that there are none.
    """
    with closing(read_frames(episode, camera)) as frames:
        first = next(frames)
        destination.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=destination.parent) as folder:
            draft = Path(folder, "clip.mp4")
            times = _encode(first, _until_damage(frames), draft, episode.fps or USUAL_FPS)
            draft.replace(destination)
    return times


def read_picture(clip: Location, time_s: float) -> Image:
    """The frame of a written clip that begins at this time."""
    tick = round(time_s * TICKS_PER_S)
    with opened(clip) as handle, av.open(handle, "r") as container:
        stream = container.streams.video[0]
        container.seek(tick, stream=stream)
        picture = next(frame for frame in container.decode(stream) if (frame.pts or 0) >= tick)
        return fromarray(picture.to_ndarray(format="rgb24"))


def _until_damage(frames: Iterator[Frame]) -> Iterator[Frame]:
    with suppress(Unreadable):
        yield from frames


def _encode(first: Frame, rest: Iterator[Frame], path: Path, fps: float) -> list[float]:
    turns = round(first.picture.rotation / 90) % 4
    width, height = (side + side % 2 for side in (first.picture.width, first.picture.height))
    reformatter = VideoReformatter()
    ticks: list[int] = []
    opening = max(round(first.time_s * TICKS_PER_S), 0)
    with av.open(path, "w", format="mp4", container_options=MP4) as clip:
        stream = clip.add_stream("libx264", rate=max(round(fps), 1), options=H264 | REPEATABLE)
        stream.width, stream.height = (height, width) if turns % 2 else (width, height)
        stream.pix_fmt = "yuv420p"
        stream.codec_context.colorspace = BT601
        stream.time_base = stream.codec_context.time_base = Fraction(1, TICKS_PER_S)

        def encode(picture: av.VideoFrame | None) -> None:
            for packet in stream.encode(picture):
                # Only the last frame's duration is used: it lasts as long as the one before.
                packet.duration = ticks[-1] - ticks[-2] if ticks[1:] else round(TICKS_PER_S / fps)
                clip.mux(packet)

        for frame in chain([first], rest):
            # A picture rebuilt from its pixels carries none of the source's side data.
            pixels = reformatter.reformat(frame.picture, width, height, "rgb24").to_ndarray()
            upright = np.ascontiguousarray(np.rot90(pixels, turns), np.uint8)
            picture = av.VideoFrame.from_ndarray(upright)
            tick = round(frame.time_s * TICKS_PER_S)
            ticks.append(max(tick, max(ticks[-1], opening) + TICKS_PER_S // 1000) if ticks else 0)
            picture.pts, picture.time_base = ticks[-1], Fraction(1, TICKS_PER_S)
            encode(picture)
        encode(None)
    return [tick / TICKS_PER_S for tick in (opening, *ticks[1:])]
