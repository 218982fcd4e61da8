"""One camera: which frame is on screen when, and those frames as cached stills."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import median

from av import VideoFrame
from av.video.reformatter import VideoReformatter
from pydantic import BaseModel

from episodes.formats import Camera, Episode, Unreadable
from episodes.formats.frames import USUAL_FPS, Frame, read_frames
from episodes.formats.sources import Topic, Video, Window
from evaluators.evidence import stills
from evaluators.evidence.cache import Cache, code_digest, digest
from evaluators.evidence.layout import Size
from evaluators.evidence.moments import Tick, seconds, tick_of
from evaluators.evidence.skimming import Skim, Unskimmable, skim
from evaluators.evidence.still_store import StillStore
from inputs.locations import stamp_of

# A frame that stays for this many of its camera's periods covers for one that was lost.
LOST_PERIODS = 1.5
DROPOUT_PERIODS, DROPOUT_S = 3, 0.5
# Over a shorter gap between wanted frames, decoding on costs less than seeking.
WORTH_SEEKING_S = 5
# A window's bounds lie half a period early, so this puts them half a millisecond early.
WINDOW_FPS = 1000
# Takes a frame's number and its picture.
Save = Callable[[int, VideoFrame], None]


class Index(BaseModel):
    """Frame `n` is on screen from `begins[n]` until just before `ends[n]`."""

    size: Size
    begins: list[Tick]
    ends: list[Tick]
    # Empty where a seek might give other pixels than playing from the start.
    file_times_s: list[float]

    def frame_at(self, tick: Tick) -> int | None:
        number = bisect_right(self.begins, tick) - 1
        return number if number >= 0 and tick < self.ends[number] else None


@dataclass(frozen=True)
class Played:
    """What another's pass over a whole camera found, all of it sound and in order."""

    size: Size
    times_s: list[float]
    file_times_s: list[float]
    # JPEGs, by the frame's number.
    stills: dict[int, bytes]


class FrameCache:
    def __init__(
        self,
        episode: Episode,
        camera: Camera,
        folder: Path,
        end: Tick | None,
        keep: Callable[[], Sequence[Tick]],
        played: Played | None = None,
    ) -> None:
        """The first to open a camera plays it up to `end`, and keeps what it shows at `keep`."""
        self._episode, self._camera = episode, camera
        described = camera.model_dump_json(include={"source", "start_s", "is_depth"})
        self.key = digest(code_digest(), described, _stamp(episode, camera), episode.fps, end)
        self._cache = Cache(folder / self.key)
        self._stills = StillStore(self._cache)

        def survey() -> bytes:
            index = self._adopt(played, end) if played else self._survey(end, sorted(keep()))
            return index.model_dump_json().encode()

        self.index = Index.model_validate_json(self._cache.get("index.json", survey))

    def still_at(self, tick: Tick) -> bytes | None:
        """The fetched JPEG of the frame on screen at this tick, or None if there is no frame."""
        number = self.index.frame_at(tick)
        return None if number is None else self._stills.read(number)

    def time_at(self, tick: Tick) -> float | None:
        """When the frame on screen at this tick began, as exactly as is known."""
        if (number := self.index.frame_at(tick)) is None:
            return None
        if times_s := self.index.file_times_s:
            return self._camera.start_s + times_s[number] - times_s[0]
        return seconds(self.index.begins[number])

    def fetch(self, ticks: Collection[Tick], ahead: Collection[Tick] = ()) -> None:
        """Have the stills at `ticks`. If that takes decoding, take those at `ahead` on the way."""
        if not self._lacking(ticks):
            return
        with self._cache.lock():
            if not self._lacking(ticks):
                return
            wanted = self._lacking([*ticks, *ahead])
            if self.index.file_times_s:
                for run in self._runs(wanted):
                    self._keep(self._sought(run), run)
            if wanted := self._lacking([*ticks, *ahead]):
                self._keep(self._played(), wanted)
            if self._lacking(ticks):
                raise Unreadable("Frames that decoded before no longer do.")

    def _survey(self, end: Tick | None, keep: Sequence[Tick]) -> Index:
        if isinstance(video := self._camera.source, Video):
            path = self._episode.root / video.path
            with suppress(Unskimmable), skim(path, video.window) as mp4, self._saving() as save:
                return self._skim(mp4, end, keep, save)
        with self._saving() as save:
            return self._play(end, keep, save)

    def _adopt(self, played: Played, end: Tick | None) -> Index:
        with self._stills.adding() as add:
            for number, jpeg in played.stills.items():
                add(number, jpeg)
        file_times_s = played.file_times_s if isinstance(self._camera.source, Video) else []
        return self._sound_index(played.size, played.times_s, file_times_s, end)

    def _skim(self, mp4: Skim, end: Tick | None, keep: Sequence[Tick], save: Save) -> Index:
        first_s = mp4.file_times_s[0]
        times_s = [self._camera.start_s + (file_s - first_s) for file_s in mp4.file_times_s]
        index = self._sound_index((0, 0), times_s, mp4.file_times_s, end)
        shown = (bisect_right(index.begins, tick) - 1 for tick in keep)
        for number, picture in mp4.pictures(sorted({0, len(index.begins) - 1, *shown} - {-1})):
            if number == 0:
                index.size = stills.upright_size(picture)
            save(number, picture)
        return index

    def _sound_index(
        self, size: Size, times_s: list[float], file_times_s: list[float], end: Tick | None
    ) -> Index:
        begins = list(map(tick_of, times_s))
        count = len(begins) if end is None else max(bisect_right(begins, end), 1)
        return Index(
            size=size,
            begins=begins[:count],
            ends=self._ends(times_s[:count], damaged=False),
            file_times_s=file_times_s[:count],
        )

    def _play(self, end: Tick | None, keep: Sequence[Tick], save: Save) -> Index:
        times_s: list[float] = []
        file_times_s: list[float] = []
        corrupt: set[int] = set()
        size, shown, damaged = (0, 0), None, False
        try:
            with closing(read_frames(self._episode, self._camera)) as frames:
                for frame in frames:
                    time_s = max([frame.time_s, *times_s[-1:]])
                    if shown is None:
                        size = stills.upright_size(frame.picture)
                    elif end is not None and tick_of(time_s) > end:
                        break
                    elif len(times_s) == 1 or any_between(keep, times_s[-1], time_s):
                        save(len(times_s) - 1, shown.picture)
                    if frame.picture.is_corrupt:
                        corrupt.add(len(times_s))
                    shown = frame
                    times_s.append(time_s)
                    file_times_s.append(frame.file_time_s)
        except Unreadable:
            # Perhaps its disk is not mounted, which must not be remembered.
            if shown is None:
                raise
            damaged = True
        assert shown is not None
        save(len(times_s) - 1, shown.picture)
        seekable = isinstance(self._camera.source, Video) and not (damaged or corrupt)
        ordered = all(before < after for before, after in pairwise(file_times_s))
        begins = list(map(tick_of, times_s))
        ends = self._ends(times_s, damaged=damaged)
        return Index(
            size=size,
            begins=begins,
            ends=[begins[n] if n in corrupt else tick for n, tick in enumerate(ends)],
            file_times_s=file_times_s if seekable and ordered else [],
        )

    def _ends(self, times_s: list[float], *, damaged: bool) -> list[Tick]:
        """A sound video holds a frame until the next. Elsewhere a long wait means lost frames."""
        steps = [after - before for before, after in pairwise(times_s) if after > before]
        period_s = median(steps) if steps else 1 / (self._episode.fps or USUAL_FPS)
        longest_s = math.inf
        if damaged:
            longest_s = LOST_PERIODS * period_s
        elif isinstance(self._camera.source, Topic):
            longest_s = max(DROPOUT_PERIODS * period_s, DROPOUT_S)
        ends = [
            tick_of(after if after - before <= longest_s else before + period_s)
            for before, after in pairwise(times_s)
        ]
        return [*ends, max(tick_of(times_s[-1] + period_s), tick_of(times_s[-1]) + 1)]

    def _lacking(self, ticks: Collection[Tick]) -> list[int]:
        numbers = {number for tick in ticks if (number := self.index.frame_at(tick)) is not None}
        return self._stills.lacking(numbers)

    def _runs(self, numbers: list[int]) -> list[list[int]]:
        times_s, runs = self.index.file_times_s, [numbers[:1]]
        for before, number in pairwise(numbers):
            if times_s[number] - times_s[before] > WORTH_SEEKING_S:
                runs.append([])
            runs[-1].append(number)
        return runs

    def _played(self) -> Generator[tuple[int, Frame]]:
        with closing(read_frames(self._episode, self._camera)) as frames:
            yield from enumerate(frames)

    def _sought(self, run: list[int]) -> Generator[tuple[int, Frame]]:
        """A frame is known by its time in the file, so a seek that lands badly gives none."""
        times_s = self.index.file_times_s
        numbers = {times_s[number]: number for number in run}
        window = Window(start_s=times_s[run[0]], end_s=times_s[run[-1]] + 1, fps=WINDOW_FPS)
        source = self._camera.source.model_copy(update={"window": window})
        camera = self._camera.model_copy(update={"source": source})
        with closing(read_frames(self._episode, camera)) as frames:
            for frame in frames:
                if frame.file_time_s in numbers and not frame.picture.is_corrupt:
                    yield numbers[frame.file_time_s], frame

    def _keep(self, frames: Generator[tuple[int, Frame]], numbers: list[int]) -> None:
        wanted = set(numbers)
        with self._saving() as save, closing(frames), suppress(Unreadable):
            for number, frame in frames:
                if number in wanted:
                    save(number, frame.picture)
                if number >= numbers[-1]:
                    break

    @contextmanager
    def _saving(self) -> Iterator[Save]:
        reformatter, is_depth = VideoReformatter(), self._camera.is_depth
        with self._stills.adding() as add:
            yield lambda n, picture: add(n, stills.encode(picture, reformatter, is_depth=is_depth))


def any_between(ticks: Sequence[Tick], start_s: float, end_s: float) -> bool:
    return bisect_left(ticks, tick_of(start_s)) < bisect_left(ticks, tick_of(end_s))


def _stamp(episode: Episode, camera: Camera) -> tuple[object, ...] | None:
    with suppress(OSError):
        return tuple(stamp_of(episode.root / part.path) for part in camera.source.parts()) or None
    return None
