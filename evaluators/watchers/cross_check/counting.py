"""Models miscount. They say what each grasp held, and the counting is done here."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pydantic import Field

from evaluators.annotations import KeyEvent
from evaluators.evidence.footage import Stretch
from evaluators.watchers.cross_check.findings import Finding, Sighting, Word
from evaluators.watchers.cross_check.points import Point
from rubrics.fields import Part


class Count(Part):
    of: str = Field(min_length=1, max_length=200, description="One of them, such as 'a cup'.")
    expected: int | None = Field(None, ge=1, description="By default, as many as in the reference.")
    reason: str = "task_not_completed"


def carries(events: Sequence[KeyEvent]) -> Iterator[Stretch]:
    """From each grasp to the same hand's release."""
    grasped: defaultdict[str, list[float]] = defaultdict(list)
    for event in sorted(events, key=lambda event: event.time_s):
        held = grasped[event.hand]
        if event.kind == "grasp":
            held.append(event.time_s)
        elif event.kind == "release" and held:
            yield Stretch(held.pop(), event.time_s)
        elif event.kind == "drop" and held:
            held.pop()


def tally(
    count: Count, expected: int, findings: Sequence[Finding], end_s: float, *, measured: bool
) -> Finding:
    """Whether the number is wrong. Grasps found by eye may be miscounted, and prove no fault."""
    sure = [one for one in findings if one.answer == "yes"]
    unsure = sum(one.answer == "unclear" for one in findings)
    answer: Word = "unclear"
    if len(sure) == expected and not unsure:
        answer = "no"
    elif measured and not len(sure) <= expected <= len(sure) + unsure:
        answer = "yes"
    seen = f"Times that {count.of} was put in place: {len(sure)}"
    seen += f", and perhaps {unsure} more." if unsure else "."
    # The fault lies in the first one too many, or else in stopping short.
    surplus = sure[expected].sightings[0] if len(sure) > expected else None
    sighting = Sighting(
        seen=f"{seen} The task needs {expected}.",
        time_s=surplus.time_s if surplus else end_s,
        until_s=None,
        place=surplus.place if surplus else "",
        camera=surplus.camera if surplus else "",
        answer=answer,
    )
    return Finding(Point("count", count.of, count.reason, at_end=True), answer, [sighting])
