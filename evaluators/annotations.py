"""A dense account of one episode. Annotations are stored as JSON, and exported in this shape."""

from typing import Annotated, Literal

from pydantic import Field

from evaluators.calls.questions import Interval, Phrase, ReasonId, Reply, Seconds, Sentences
from rubrics.schema import Severity

Hand = Literal["left", "right", "only"]
Result = Literal["success", "undone", "failure", "unclear"]


class Claim(Reply):
    """An object that the instruction names."""

    object: Phrase
    seen: Literal["yes", "no", "unclear"]


class Phase(Interval):
    hand: Hand
    action: Phrase
    object: Phrase
    effect: Literal["advancing", "wasted", "idle"]
    progress: Annotated[int, Field(ge=0, le=100, description="Percent of the task, at its end.")]


class StateChange(Reply):
    time_s: Seconds
    object: Phrase
    before: Phrase
    after: Phrase


class Moment(Reply):
    time_s: Seconds
    kind: Literal["grasp", "release", "drop", "collision", "handover"]
    hand: Hand


class KeyEvent(Moment):
    # A model placed it by eye. Otherwise it was measured in a signal.
    estimated: bool


class Activity(Interval):
    name: Phrase
    result: Result
    hands_hidden_by: Phrase | None
    severity: Severity = Field(description="How much a failure, or the hiding, spoils the episode.")
    reason: ReasonId | None


class Mistake(Interval):
    what: Phrase
    place: Phrase
    recovered_s: Seconds | None
    severity: Severity
    reason: ReasonId | None


class RecordingFault(Interval):
    kind: Literal[
        "person_in_scene",
        "object_out_of_view",
        "object_blurred",
        "camera_taken_off",
        "camera_swapped",
    ]
    camera: Phrase
    severity: Severity
    reason: ReasonId | None


class Outcome(Reply):
    evidence: Sentences = Field(description="What is seen at the end, against the goal.")
    result: Result
    goal_s: Seconds | None = Field(description="The first frame in which the goal is reached.")
    failed_s: Seconds | None = Field(description="When it went wrong for good, or was undone.")
    place: Phrase
    severity: Severity
    reason: ReasonId | None


class InstructionMatch(Reply):
    match: Literal["same", "more", "part", "different"]
    corrected: Sentences | None
    severity: Severity
    reason: ReasonId | None


class Annotation(Reply):
    claims: list[Claim]
    phases: list[Phase]
    changes: list[StateChange]
    events: list[KeyEvent]
    activities: list[Activity]
    mistakes: list[Mistake]
    faults: list[RecordingFault]
    outcome: Outcome
    instruction: InstructionMatch
