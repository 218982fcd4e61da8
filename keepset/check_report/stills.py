"""The frames before, at and after a finding in a picture."""

import base64
import io
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass

from checks.findings import Finding
from episodes.formats import Camera, Episode, NotRead, Unreadable
from episodes.formats.frames import Frame, read_frames
from episodes.formats.sources import Video, Window

WIDTH_PX = 320
# Times are rounded, so a frame this near a bound counts as on it.
SLACK_S = 0.002
# Seek this far ahead of a wanted time, to be sure of the frame before it.
LEAD_S = 2.0


@dataclass(frozen=True)
class Still:
    label: str
    time_s: float
    address: str


def stills(episode: Episode, finding: Finding, duration_s: float) -> list[Still]:
    camera = next(camera for camera in episode.cameras if camera.name == finding.stream)
    if finding.start_s is None or finding.end_s is None:
        wanted = {"Start": SLACK_S, "Middle": duration_s / 2, "End": duration_s}
    else:
        wanted = {
            "Before": finding.start_s - SLACK_S,
            "At": (finding.start_s + finding.end_s) / 2,
            "After": finding.end_s + SLACK_S,
        }
        if finding.end_s + SLACK_S >= duration_s:
            del wanted["After"]
    shown = _showing_at(episode, camera, list(wanted.values()))
    return [
        Still(label, shown[time_s][0], _address(shown[time_s][1]))
        for label, time_s in wanted.items()
        if time_s in shown
    ]


def _showing_at(
    episode: Episode, camera: Camera, times: Sequence[float]
) -> dict[float, tuple[float, Frame]]:
    """The frame on screen at each time, with its own time."""
    shown: dict[float, tuple[float, Frame]] = {}
    stretches = [[time_s] for time_s in times] if isinstance(camera.source, Video) else [times]
    for stretch in stretches:
        for own_s, frame in _frames(episode, camera, stretch[0] - LEAD_S, stretch[-1]):
            shown |= {time_s: (own_s, frame) for time_s in stretch if own_s <= time_s}
    return shown


def _frames(
    episode: Episode, camera: Camera, start_s: float, end_s: float
) -> Iterator[tuple[float, Frame]]:
    """Frames up to a time. A video is entered near the start; other sources are read through."""
    with suppress(Unreadable, NotRead):
        with closing(read_frames(episode, camera)) as frames:
            opening = next(frames)
        shift_s = opening.time_s - opening.file_time_s
        if isinstance(video := camera.source, Video) and start_s > opening.time_s:
            last_s = video.window.end_s - 0.5 / video.window.fps if video.window else 1e9
            window = Window(start_s=start_s - shift_s, end_s=last_s, fps=1 / SLACK_S)
            camera = camera.model_copy(
                update={"source": video.model_copy(update={"window": window})}
            )
        with closing(read_frames(episode, camera)) as frames:
            for frame in frames:
                if frame.file_time_s + shift_s > end_s:
                    return
                yield frame.file_time_s + shift_s, frame


def _address(frame: Frame) -> str:
    image = frame.picture.to_image().rotate(frame.picture.rotation, expand=True)  # type: ignore[no-untyped-call]
    image.thumbnail((WIDTH_PX, WIDTH_PX))
    file = io.BytesIO()
    image.save(file, "JPEG", quality=80)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
