"""What one pass over an episode's files leaves behind: numbers, and no verdicts."""

from pydantic import Field

from checks.measurements.footage import Footage
from checks.measurements.logbook import Logbook, Trace
from checks.measurements.stream import Failure, Stream
from episodes.formats.episode import Defect, PipelineFlag
from episodes.formats.frames import USUAL_FPS
from episodes.formats.stored import Stored

__all__ = ["Failure", "Footage", "Logbook", "Measurements", "Stream", "Trace"]

# A stream that ends this long after another has a clock that leapt.
LEAP_S = 6 * 3600


class Measurements(Stored):
    cameras: list[Footage] = []
    logs: list[Logbook] = []
    fps: float | None = Field(default=None, description="Set when row i goes with frame i")
    length: int | None = Field(default=None, description="The declared number of rows")
    has_instruction: bool = False
    expects_instruction: bool = False
    defects: list[Defect] = []
    flags: list[PipelineFlag] = []

    @property
    def streams(self) -> list[Stream]:
        return [*self.cameras, *self.logs]

    @property
    def not_read(self) -> list[str]:
        """Why streams that may be sound were not read. It names files, so it is not for judges."""
        return [
            f"{stream.file or stream.name}: {stream.failure.why}"
            for stream in self.streams
            if stream.failure and stream.failure.not_read
        ]

    @property
    def duration_s(self) -> float | None:
        ends = [stream.end_s for stream in self.streams if stream.count]
        ends = [end for end in ends if end <= min(ends) + LEAP_S]
        return max(*ends, round(1 / (self.fps or USUAL_FPS), 4)) if ends else None
