"""A person's corrections to the spans of an annotation. They change no judgment."""

from collections.abc import Iterator, Mapping
from typing import Any

from django.db import transaction
from pydantic import ValidationError

from accounts.models import User
from checks.queries import assessment_of
from evaluators.annotations import Activity, Annotation, Mistake, Phase, RecordingFault
from evaluators.calls.questions import Bounds, Interval
from evaluators.models import Annotated
from judgments.actions import Refused

SPANS: dict[str, type[Interval]] = {
    "phases": Phase,
    "activities": Activity,
    "mistakes": Mistake,
    "faults": RecordingFault,
}
MOST_SPANS = 5000
Spans = Mapping[str, list[dict[str, Any]]]


class Overtaken(Exception):
    """Someone else corrected the annotation first."""

    def __init__(self, latest: Annotated) -> None:
        self.latest = latest


@transaction.atomic
def correct_spans(old: Annotated, spans: Spans, *, actor: User) -> Annotated:
    """Replace each list that `spans` names. Saving what already stands adds nothing."""
    judgment = old.judgment
    rubric = judgment.rubric.definition
    if unknown := sorted(spans.keys() - SPANS.keys()):
        raise Refused(f"Only {', '.join(SPANS)} can be corrected, and not {unknown[0][:50]!r}.")
    if sum(map(len, spans.values())) > MOST_SPANS:
        raise Refused(f"An annotation holds at most {MOST_SPANS:,} spans.")
    duration_s = assessment_of(judgment.episode, rubric).duration_s or 0
    bounds = Bounds(duration_s, tuple(reason.id for reason in rubric.reasons))
    if objections := list(_objections(spans, bounds)):
        raise Refused(*objections)

    judgment.rubric.project.lock()
    latest = judgment.annotations.get(successor=None)
    checked = {
        name: [SPANS[name].model_validate(span, context=bounds) for span in some]
        for name, some in spans.items()
    }
    corrected: Annotation = old.annotation.model_copy(update=checked)
    if corrected == latest.annotation:
        return latest
    if latest != old:
        raise Overtaken(latest)
    return judgment.annotations.create(
        content=corrected.model_dump(mode="json"), corrected_by=actor, supersedes=old
    )


def _objections(spans: Spans, bounds: Bounds) -> Iterator[str]:
    for name, some in spans.items():
        for number, span in enumerate(some, 1):
            which = f"{name.capitalize()}, number {number}"
            try:
                kept = SPANS[name].model_validate(span, strict=True, context=bounds)
            except ValidationError as error:
                for problem in error.errors():
                    where = ", ".join([which, *map(str, problem["loc"])])
                    yield f"{where}: {problem['msg'].removeprefix('Value error, ')}."
                continue
            # A model's long text is cut short in silence. A person's must not be.
            for field, value in kept:
                if isinstance(value, str) and value != span[field]:
                    yield f"{which}, {field}: The text is too long, or holds a null character."
