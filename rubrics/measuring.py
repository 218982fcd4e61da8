"""What a rubric tells the checks about the rig."""

from functools import lru_cache
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from inputs.documents import FieldError
from rubrics.check_ids import CASTING_DOUBT, CheckId
from rubrics.fields import Amount, Part
from rubrics.thresholds import THRESHOLDS


class Tuning(Part):
    check: CheckId
    stream: str | None = Field(None, min_length=1, description="Only this stream; all if absent.")
    level: Literal["flag", "note", "silent"] | None = Field(
        None, description="The most that the check may say."
    )
    threshold: Amount | None = Field(None, gt=0, description="From where a finding is a flag.")

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if self.level is None and self.threshold is None:
            raise ValueError("give a level, a threshold or both.")
        if self.threshold is not None and self.check not in THRESHOLDS:
            raise FieldError(f"{self.check} has no threshold. Give it a level.", "threshold")
        return self

    def over(self, other: "Tuning") -> "Tuning":
        """This one, with what it leaves unsaid taken from the other."""
        said = {"level": self.level or other.level, "threshold": self.threshold or other.threshold}
        return self.model_copy(update=said)


class CheckSettings(Part):
    streams: dict[str, str] = Field({}, description="Roles that override the inferred ones.")
    joint_limits: dict[str, tuple[float, float]] = {}
    least_px: int | None = Field(
        None, gt=0, description="The shortest side that a picture may have."
    )
    reference: dict[str, Any] | None = Field(None, description="What is usual, frozen.")
    tuning: tuple[Tuning, ...] = Field((), max_length=500)

    @model_validator(mode="after")
    def _limits_are_in_order(self) -> Self:
        for joint, (low, high) in self.joint_limits.items():
            if low >= high:
                raise FieldError("give the lower limit first.", "joint_limits", joint)
        return self

    @field_validator("tuning")
    @classmethod
    def _distinct_and_sorted(cls, tuning: tuple[Tuning, ...]) -> tuple[Tuning, ...]:
        """Sorted, so that listing the same entries in another order makes no new version."""
        places = [(one.check, one.stream) for one in tuning]
        for index, (check, stream) in enumerate(places):
            if (check, stream) in places[:index]:
                where = f" for {stream}" if stream else ""
                raise FieldError(f"{check} is tuned twice{where}.", index)
        return tuple(sorted(tuning, key=lambda one: (one.check, one.stream or "")))

    def tuning_of(self, check: CheckId, stream: str | None) -> Tuning:
        """What holds on a stream: its own tuning, and for the rest that of all streams."""
        floor = self.least_px if check == "low_resolution" else None
        found = Tuning.model_construct(check=check, level="flag", threshold=floor)
        for place in (None, stream):
            for one in self.tuning:
                if (one.check, one.stream) == (check, place):
                    found = one.over(found)
        return found

    def with_tuning(self, *more: Tuning) -> Self:
        merged = {(one.check, one.stream): one for one in self.tuning}
        for one in more:
            merged[one.check, one.stream] = one.over(merged.get((one.check, one.stream), one))
        return self.model_copy(update={"tuning": self._distinct_and_sorted(tuple(merged.values()))})

    def lowered(self, check: CheckId) -> set[float]:
        """The thresholds that have this check flag more than it does by default."""
        asked = {one.threshold for one in self._tunings_of(check)}
        return {one for one in asked if one and THRESHOLDS[check].flags_more(one)}

    def never_flagging(self) -> list[CheckId]:
        checks = dict.fromkeys(one.check for one in self.tuning)
        return [c for c in checks if all(one.level != "flag" for one in self._tunings_of(c))]

    def _tunings_of(self, check: CheckId) -> list[Tuning]:
        streams = {None, *(one.stream for one in self.tuning if one.check == check)}
        return [self.tuning_of(check, stream) for stream in streams]

    @property
    def only_filters(self) -> bool:
        """Whether the findings under these settings follow from those under the default ones."""
        reaches_further = _reaches_further(self.tuning, self.least_px)
        return not (self.joint_limits or self.reference or reaches_further)

    def lack(self, check: CheckId) -> str | None:
        """Why this check could never flag an episode under these settings."""
        if check in ("rough_motion", "outlier"):
            return "makes notes, never flags, so it cannot be a gate"
        if check == "length_outlier" and not self.reference:
            return "needs checks.reference, since no gate may depend on the rest of a live batch"
        if check == "joint_limit" and not self.joint_limits:
            return "needs checks.joint_limits or checks.urdf"
        return None


@lru_cache(maxsize=64)
def _reaches_further(tuning: tuple[Tuning, ...], least_px: int | None) -> bool:
    """Whether these may find what the defaults do not. Every step of an episode asks."""
    settings = CheckSettings.model_construct(tuning=tuning, least_px=least_px)
    tuned: set[CheckId] = {"low_resolution", *(one.check for one in tuning)}
    return bool(tuned & {*CASTING_DOUBT}) or any(map(settings.lowered, tuned))
