import numpy as np
from pydantic import ConfigDict, Field, SkipValidation

from checks.measurements.arrays import Array
from checks.measurements.stream import Stream
from checks.series import Floats, Span
from episodes.formats.episode import Role, Side, Track
from episodes.formats.moments import Moments
from episodes.formats.stored import Stored


class Trace(Stored):
    """One signal of a log."""

    name: str
    role: Role
    values: Array = Field(
        default_factory=lambda: np.zeros((0, 0), np.float32),
        description="Rows by channels, on the log's `times_s`; NaN if unknown; empty for `other`",
    )
    names: list[str] = []
    grippers: list[int] | None = Field(default=None, description="Places in `names`, if known")
    side: Side | None = None
    track: Track | None = None
    of: str | None = None
    holes: list[Span] = Field(default=[], description="Runs of rows with NaN or infinity")
    holed_channels: list[str] = []


class Logbook(Stream):
    model_config = ConfigDict(arbitrary_types_allowed=True)

    fps: float | None = Field(default=None, description="The declared rate, if there is one")
    traces: list[Trace] = []
    absent: list[Trace] = Field(default=[], description="Declared, but not in the file")
    stamps_s: list[float | None] | None = Field(default=None, description="The recorded clock")
    expects_stamps: bool = Field(default=False, description="Its format always records a clock")
    misnumbered_rows: int = 0
    foreign_rows: int = 0
    speed: list[float] | None = Field(
        default=None, description="How fast the state changes, in its own ranges a second"
    )
    moments: SkipValidation[dict[str, Moments]] = Field(
        default={}, exclude=True, description="By column, for the dataset's own statistics"
    )

    def stamps(self) -> Floats | None:
        return None if self.stamps_s is None else np.array(self.stamps_s, dtype=np.float64)
