"""What one pass over an episode's files leaves behind: numbers, and no verdicts."""

from typing import Self

import numpy as np
from pydantic import Field

from checks.series import Floats, Span
from episodes.formats.episode import Defect, Role, Stored
from episodes.formats.errors import Missing, Unreadable
from episodes.formats.frames import USUAL_FPS


class Failure(Stored):
    missing: bool = Field(description="Nothing is there, rather than something that is damaged")
    why: str
    at_s: float | None = None

    @classmethod
    def of(cls, error: Unreadable) -> Self:
        at_s = None if error.at_s is None else round(error.at_s, 4)
        return cls(missing=isinstance(error, Missing), why=str(error), at_s=at_s)


class Stream(Stored):
    name: str
    file: str | None = None
    failure: Failure | None = None
    times_s: list[float] = Field(default=[], description="Each sample, on the episode's timeline")

    @property
    def count(self) -> int:
        return len(self.times_s)

    @property
    def period_s(self) -> float:
        """The usual time between samples; 0 if there are too few to tell."""
        steps = np.diff(self.times_s)
        return float(np.median(steps[steps > 0])) if (steps > 0).any() else 0.0

    @property
    def end_s(self) -> float:
        return round(max(self.times_s, default=0) + self.period_s, 4)

    def interval(self, span: Span) -> tuple[float, float]:
        """When a half-open run of samples starts and ends."""
        start, stop = span
        start_s = max(self.times_s[start], 0)
        end_s = self.times_s[stop] if stop < self.count else self.end_s
        return start_s, end_s if end_s > start_s else round(start_s + (self.period_s or 0.001), 4)


class Footage(Stream):
    """A camera. Each list has a value a frame, from a small grey copy, in levels of 0 to 255."""

    is_depth: bool = False
    codec: str | None = None
    declared_codec: str | None = None
    width: int = 0
    height: int = 0
    start_error_s: float = Field(default=0, description="First frame's time, less the declared")
    darkest: list[int] = []
    brightest: list[int] = []
    change: list[float] = Field(default=[], description="Mean difference from the frame before")
    peak_change: list[int] = Field(default=[], description="The largest such difference")
    brightness: float = 0
    first_to_last: float = Field(default=0, description="Mean difference of those two frames")


class Trace(Stored):
    """One signal of a log."""

    name: str
    role: Role
    holes: list[Span] = Field(default=[], description="Runs of rows with NaN or infinity")
    holed_channels: list[str] = []


class Logbook(Stream):
    traces: list[Trace] = []
    absent: list[Trace] = Field(default=[], description="Declared, but not in the file")
    stamps_s: list[float | None] | None = Field(default=None, description="The recorded clock")
    misnumbered_rows: int = 0
    foreign_rows: int = 0
    speed: list[float] | None = Field(
        default=None, description="How fast the state changes, in its own ranges a second"
    )

    def stamps(self) -> Floats | None:
        return None if self.stamps_s is None else np.array(self.stamps_s, dtype=np.float64)


class Measurements(Stored):
    cameras: list[Footage] = []
    logs: list[Logbook] = []
    fps: float | None = Field(default=None, description="Set when row i goes with frame i")
    length: int | None = Field(default=None, description="The declared number of rows")
    has_instruction: bool = False
    expects_instruction: bool = False
    defects: list[Defect] = []

    @property
    def streams(self) -> list[Stream]:
        return [*self.cameras, *self.logs]

    @property
    def duration_s(self) -> float | None:
        ends = [stream.end_s for stream in self.streams if stream.count]
        return max(*ends, round(1 / (self.fps or USUAL_FPS), 4)) if ends else None
