"""What the checks say about an episode."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from checks.measurements import Stream
from checks.series import Span
from episodes.formats.episode import Defect
from rubrics.check_ids import CheckId

Level = Literal["flag", "note"]


class Finding(BaseModel):
    """Judges see all of it but `file`, so no other field may name a file or an episode."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    check: CheckId
    level: Level = Field(description="A flag is a claim that a person who looked would agree")
    stream: str | None = None
    start_s: float | None = Field(default=None, description="None when it covers the episode")
    end_s: float | None = None
    message: str = Field(description="What was seen")
    expected: str
    remedy: str
    file: str | None = None
    value: float | None = Field(default=None, description="Its size, such as a lag or a factor")
    channels: tuple[str, ...] = Field(default=(), description="Those of the signal that show it")
    habit: bool = Field(default=False, description="Nearly all episodes of its rig have the same")
    covers: Literal["grasp", "release"] | None = Field(
        default=None, description="What the hand does during a gap in its track"
    )

    def share(self, duration_s: float | None) -> float:
        """How much of an episode it covers."""
        if self.start_s is None or self.end_s is None or not duration_s:
            return 1.0
        return (self.end_s - self.start_s) / duration_s

    @classmethod
    def of(cls, defect: Defect) -> Self:
        return cls.model_validate(defect.model_dump())

    @classmethod
    def at(cls, place: Stream, span: Span | None, **fields: Any) -> Self:
        """A finding on a run of a stream's samples, or with no span on all of them."""
        start_s, end_s = place.interval(span) if span else (None, None)
        fields.setdefault("stream", place.name)
        return cls(start_s=start_s, end_s=end_s, file=place.file, **fields)


class NotAssessed(BaseModel):
    model_config = ConfigDict(frozen=True)

    check: CheckId
    why: str
    applies: bool = Field(description="True if it should have run, so that no gate on it passes")


Outcome = Finding | NotAssessed


class Event(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    kind: Literal["grasp", "release"]
    time_s: float = Field(description="On the video's clock")
    stream: str
    side: Literal["left", "right"] | None = None


class Assessment(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    findings: list[Finding]
    not_assessed: list[NotAssessed]
    events: list[Event] = []
    camera_offsets_s: dict[str, float] = Field(
        default={}, description="How far each picture runs behind the log, where that can be told"
    )
    duration_s: float | None
    playable: list[str] = Field(description="The cameras with at least one decoded frame")
    summary: dict[str, float] = Field(description="Numbers that mean the same on any rig")
