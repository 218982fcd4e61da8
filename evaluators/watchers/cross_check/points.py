"""The narrow questions. `prompts/point.md` words each kind."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from evaluators.evidence.footage import Stretch
from rubrics.fields import Part
from rubrics.schema import Rubric

Kind = Literal["question", "reason", "goal", "object", "job", "tag", "carry", "count"]


class Extra(Part):
    """A question in the evaluator's own file."""

    ask: str = Field(min_length=1, max_length=2000, description="Yes means a failure.")
    reason: str
    at_end: bool = Field(False, description="It concerns the end state, and so the task's goal.")


@dataclass(frozen=True)
class Point:
    kind: Kind
    text: str
    # The reason that a yes gives, or the tag. A yes that gives neither is a doubt.
    gives: str | None = None
    at_end: bool = False
    # The moments that it is about, where they are known.
    during: Stretch | None = None

    @property
    def throughout(self) -> bool:
        """A yes must hold in every stretch: an object that is seen once is not absent."""
        return self.kind in ("object", "job")

    def belongs_in(self, stretch: Stretch, *, last: bool) -> bool:
        if self.during is None:
            return last or not self.at_end
        return stretch.start_s <= self.during.end_s and (last or self.during.end_s < stretch.end_s)


def from_rubric(rubric: Rubric, goal: str | None) -> Iterator[Point]:
    for reason in sorted(rubric.reasons, key=lambda reason: reason.id != goal):
        at_end = reason.id == goal
        if reason.question:
            yield Point("question", reason.question, reason.id, at_end)
        else:
            text = reason.guidance or reason.label
            yield Point("goal" if at_end else "reason", text, reason.id, at_end)
    for tag in rubric.tags:
        yield Point("job" if tag.different_job else "tag", tag.guidance or tag.id, tag.id)


def from_file(extras: Sequence[Extra]) -> Iterator[Point]:
    return (Point("question", extra.ask, extra.reason, extra.at_end) for extra in extras)
