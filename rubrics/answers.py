"""What a judge says about an episode. Experts, evaluators and label files share this shape."""

from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from inputs.errors import suggestion
from rubrics.fields import Part
from rubrics.schema import UNEXPLAINED, Rubric, Severity

Verdict = Literal["keep", "rework", "reject"]
Fix = Literal["trim", "split", "mask", "relabel", "swap_cameras", "retime", "reprocess"]
Text = Annotated[str, Field(max_length=10_000, pattern=r"^[^\x00]*$")]
ShortText = Annotated[str, Field(max_length=200, pattern=r"^[^\x00]*$")]

# People round times; half a second past the end still means the end.
TIME_SLACK_S = 0.5


class Failure(Part):
    reason: ShortText
    severity: Severity = "high"
    start_s: float | None = Field(None, ge=0, le=1e6)
    end_s: float | None = Field(None, ge=0, le=1e6)
    artifact: ShortText = Field("", description="The camera or signal in which it was seen.")
    place: ShortText = Field("", description="Where in the scene.")
    note: Text = ""
    fix: Fix | None = None

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        if self.start_s is not None and self.end_s is not None and self.end_s < self.start_s:
            raise ValueError(f"it ends at {self.end_s:g} s, before it starts at {self.start_s:g} s")
        return self


class SpanVerdict(Part):
    """Whether one caption is right about each of three things."""

    caption: int = Field(ge=0, description="Its position among the episode's captions.")
    scene: bool = True
    objects: bool = True
    action: bool = True


class Answer(Part):
    verdict: Literal[Verdict, "abstain"]
    failures: tuple[Failure, ...] = Field((), max_length=200)
    tags: tuple[ShortText, ...] = Field((), max_length=50)
    evidence: Text = ""
    spans: tuple[SpanVerdict, ...] = Field((), max_length=5000)

    @property
    def reasons(self) -> list[str]:
        return list(dict.fromkeys(failure.reason for failure in self.failures))

    def classes(self, rubric: Rubric) -> frozenset[str]:
        """The critical classes that this answer finds. A harmless failure is in none."""
        if self.verdict == "reject" and not (self.failures and rubric.classes):
            return frozenset({UNEXPLAINED})
        return rubric.classes_of(f.reason for f in self.failures if f.severity != "low")

    def objections(
        self, rubric: Rubric, duration_s: float | None = None, captions: int = 0
    ) -> list[str]:
        """Why this answer cannot stand under the rubric; empty if it can."""
        return list(dict.fromkeys(why for _, why in self.faults(rubric, duration_s, captions)))

    def faults(
        self, rubric: Rubric, duration_s: float | None, captions: int
    ) -> Iterator[tuple[str, str]]:
        """Each objection, after the path of the field that it concerns."""
        reasons, tags = [r.id for r in rubric.reasons], [tag.id for tag in rubric.tags]
        for index, failure in enumerate(self.failures):
            if failure.reason not in reasons:
                yield f"failures.{index}.reason", _unknown("reason", failure.reason, reasons)
            last = max(failure.start_s or 0, failure.end_s or 0)
            if duration_s is not None and last > duration_s + TIME_SLACK_S:
                yield (
                    f"failures.{index}.{'start_s' if failure.end_s is None else 'end_s'}",
                    f"{last:g} s is past the episode's end at {duration_s:.2f} s.",
                )
        for index, tag in enumerate(self.tags):
            if tag not in tags:
                yield f"tags.{index}", _unknown("tag", tag, tags)
        judged = [span.caption for span in self.spans]
        if max(judged, default=-1) >= captions or len(set(judged)) < len(judged):
            yield "spans", f"Judge each of the episode's {captions} captions at most once."
        if self.verdict == "keep" and (critical := self.classes(rubric)):
            yield (
                "verdict",
                f"An episode with a critical failure ({', '.join(sorted(critical))}) "
                "cannot be kept. Change the verdict, or the failure's severity to low.",
            )


def _unknown(kind: str, name: str, known: list[str]) -> str:
    return f"The rubric has no {kind} {name!r}.{suggestion(name, known)}"
