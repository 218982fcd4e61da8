import numpy as np
from pydantic import Field

from checks.measurements.stream import Stream
from checks.series import Floats, Span
from episodes.formats.episode import Role, Stored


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
