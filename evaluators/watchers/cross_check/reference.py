"""One good episode, as it is kept in the weights."""

from typing import Self

from pydantic import BaseModel, ConfigDict

from evaluators.builtin.base import CannotFit, Shown
from evaluators.evidence.footage import NoFootage
from evaluators.evidence.pictures import Detail, Picture
from evaluators.watchers.cross_check.counting import carries
from evaluators.watchers.preparing import measured_events

MOMENTS_BETWEEN = 4


class Still(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    jpeg: bytes
    width: int
    height: int
    detail: Detail
    label: str


class Reference(BaseModel):
    instruction: str
    stills: list[Still]
    carries: int

    @classmethod
    def of(cls, shown: Shown) -> Self:
        end_s, events = shown.view.duration_s or 0, measured_events(shown)
        steps = range(1, MOMENTS_BETWEEN + 1)
        between = [end_s * step / (MOMENTS_BETWEEN + 1) for step in steps]
        if events:
            times = sorted(event.time_s for event in events)
            between = [times[(len(times) * step - 1) // MOMENTS_BETWEEN] for step in steps]
        try:
            pictures = shown.footage.moments(sorted({0, *between, end_s}))
        except NoFootage as error:
            raise CannotFit(f"The reference episode cannot be shown. {error}") from error
        return cls(
            instruction=shown.view.instruction,
            stills=[Still.model_validate(one, from_attributes=True) for one in pictures],
            carries=len(list(carries(events))),
        )

    def pictures(self) -> list[Picture]:
        """Its pictures, without times, since none of theirs may be named in an answer."""
        return [
            Picture(one.jpeg, one.width, one.height, (), one.detail, f"The example, {one.label}")
            for one in self.stills
        ]
