"""Drawing pictures before an evaluator asks for them. It needs no Django, so any process can.

What is drawn here lands in the footage's cache, under the names that the evaluator will look for.
A wrong guess therefore costs time, and changes no picture.
"""

import math
from collections.abc import Collection, Generator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import astuple
from functools import lru_cache
from pathlib import Path
from typing import Any

from av.video.reformatter import VideoReformatter

from checks.findings import Assessment
from checks.measurements import Stream
from checks.workers import measure_to_store
from episodes.formats import Camera, Episode
from episodes.formats.frames import Frame, read_frames
from episodes.formats.sources import Video
from evaluators.evidence import stills
from evaluators.evidence.cache import code_digest, digest
from evaluators.evidence.footage import Footage
from evaluators.evidence.frame_cache import Played, any_between
from evaluators.evidence.moments import Tick
from evaluators.evidence.pictures import Wanted
from evaluators.evidence.skimming import Unskimmable, skim
from judgments.seeing import view_with
from judgments.view import View

LONGEST_S = 3600


@lru_cache(maxsize=64)
def mark_of(wanted: Wanted) -> str:
    """The name of the file that says that these pictures have been drawn ahead."""
    return f"drawn-{digest(code_digest(), astuple(wanted))}"


def draw(
    wanted: Collection[Wanted],
    folder: Path,
    view: View,
    source: Episode,
    played: Mapping[str, Played] | None = None,
) -> None:
    # Whatever fails here fails again when the evaluator asks, and is reported there.
    with suppress(Exception):
        for one in wanted:
            options: dict[str, Any] = {"egocentric": one.egocentric, "draw_tracks": one.draw_tracks}
            footage = Footage(source, view, folder, played=played, **options)
            if one.kind == "sheet":
                footage.sheet(one.detail)
            else:
                for stretch in footage.stretches(one.most_pictures):
                    footage.timeline(stretch, one.detail)
            (folder / mark_of(one)).write_bytes(b"1")


def measure_and_draw(
    wanted: Collection[Wanted], folder: Path, most_bytes: int, source: Episode
) -> dict[str, Any]:
    """As `measure_to_store`, and draws the pictures from the frames that the checks decode.

    It draws none if their stills exceed `most_bytes`, or if only decoding tells the length.
    """
    listed = {camera.name: _listed(source, camera) for camera in source.cameras}
    if not (duration_s := _likely_duration_s(source, listed)):
        return measure_to_store(source)
    likely = Assessment(
        findings=[], not_assessed=[], duration_s=duration_s, playable=list(listed), summary={}
    )
    keep = Footage(source, view_with(source, likely), folder).expected_ticks()
    recorder = _Recorder(listed, sorted(keep), most_bytes)
    found = measure_to_store(source, recorder.read)
    if recorder.played.keys() == listed.keys():
        view = view_with(source, Assessment.model_validate(found["assessment"]))
        draw(wanted, folder, view, source, recorder.played)
    return found


def _listed(source: Episode, camera: Camera) -> list[float] | None:
    """The times of an MP4's frames in its file, from the packets alone."""
    if not isinstance(video := camera.source, Video):
        return None
    try:
        with skim(source.root / video.path, video.window) as mp4:
            return mp4.file_times_s
    except Unskimmable:
        return None
    except Exception:
        # The checks will say what is wrong with it. No pass will match this list.
        return []


def _likely_duration_s(source: Episode, listed: Mapping[str, list[float] | None]) -> float:
    ends = [source.length / source.fps] if source.length and source.fps else []
    for camera in source.cameras:
        if file_times_s := listed[camera.name]:
            times_s = [round(camera.start_s + (at - file_times_s[0]), 4) for at in file_times_s]
            ends.append(Stream(name=camera.name, times_s=times_s).end_s)
    # A clock that leapt promises hours of ticks, and is for the checks to report.
    return max((end for end in ends if end <= LONGEST_S), default=0)


class _Recorder:
    """Hands the checks their frames, and keeps stills of those on screen at some ticks."""

    def __init__(
        self, listed: Mapping[str, list[float] | None], keep: Sequence[Tick], most_bytes: int
    ) -> None:
        # By camera. One that showed any fault is left out, and is played again for evidence.
        self.played: dict[str, Played] = {}
        self._listed, self._keep, self._room = listed, keep, most_bytes

    def read(self, source: Episode, camera: Camera) -> Generator[Frame]:
        played: Played | None = None
        last: Frame | None = None
        reformatter = VideoReformatter()

        def keep(played: Played, frame: Frame) -> Played | None:
            with suppress(Exception):
                jpeg = stills.encode(frame.picture, reformatter, is_depth=camera.is_depth)
                played.stills[len(played.times_s) - 1] = jpeg
                self._room -= len(jpeg)
                return played if self._room >= 0 else None
            return None

        with closing(read_frames(source, camera)) as frames:
            for frame in frames:
                if last is None:
                    played = Played(stills.upright_size(frame.picture), [], [], {})
                elif not last.time_s < frame.time_s < math.inf:
                    played = None
                elif played and (not played.stills or self._is_wanted(last, frame)):
                    played = keep(played, last)
                if frame.picture.is_corrupt:
                    played = None
                if played:
                    played.times_s.append(frame.time_s)
                    played.file_times_s.append(frame.file_time_s)
                yield (last := frame)
        played = keep(played, last) if played and last else None
        if played and self._listed[camera.name] in (None, played.file_times_s):
            self.played[camera.name] = played

    def _is_wanted(self, frame: Frame, following: Frame) -> bool:
        return any_between(self._keep, frame.time_s, following.time_s)
