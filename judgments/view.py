"""The one view of an episode that judges get. What is not listed here, no judge sees."""

from pydantic import BaseModel, Field

from episodes.formats.episode import Intrinsics, Mount, Side
from rubrics.schema import Contact


class SeenFinding(BaseModel):
    check: str
    level: str
    stream: str | None
    start_s: float | None
    end_s: float | None
    message: str
    covers: Contact | None = Field(default=None, description="What a gap in a track hides")


class SeenCamera(BaseModel):
    number: int
    name: str
    mount: Mount | None = None
    side: Side | None = None
    intrinsics: Intrinsics | None = None


class SeenEvent(BaseModel):
    kind: str
    time_s: float
    stream: str
    side: str | None


class SeenCaption(BaseModel):
    start_s: float
    end_s: float
    text: str


class Measurements(BaseModel):
    findings: list[SeenFinding]
    events: list[SeenEvent]
    unknown: list[str] = Field(description="Checks that should have run and could not.")
    summary: dict[str, float]


class View(BaseModel):
    instruction: str
    fields: dict[str, str]
    duration_s: float | None
    cameras: list[SeenCamera]
    findings: list[SeenFinding]
    events: list[SeenEvent] = []
    captions: list[SeenCaption] = []
    # Checks that should have run and could not.
    unknown: list[str]
    summary: dict[str, float]

    @property
    def flags(self) -> list[SeenFinding]:
        return [finding for finding in self.findings if finding.level == "flag"]
