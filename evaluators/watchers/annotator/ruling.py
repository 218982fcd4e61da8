"""From annotation to judgment. The model says what happened, the rubric how much it matters."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from evaluators.annotations import Activity, Annotation, InstructionMatch, Outcome
from rubrics.answers import Answer, Failure
from rubrics.schema import Rubric, Severity

MOST_FAILURES = 200
GRAVEST_FIRST = ("high", "medium", "low")


class Problem(NamedTuple):
    reason: str | None
    severity: Severity
    note: str
    # The other fields of a failure.
    where: dict[str, Any]


def rule(annotation: Annotation, rubric: Rubric, measured: Sequence[Failure] = ()) -> Answer:
    problems = list(_problems(annotation, rubric))
    failures = [failure for problem in problems if (failure := _weigh(problem, rubric))]
    failures = sorted([*failures, *measured], key=lambda one: GRAVEST_FIRST.index(one.severity))
    gravest = failures[0].severity if failures else "low"
    doubts = list(_doubts(annotation, problems, rubric)) if gravest == "low" else []
    verdict = {"high": "reject", "medium": "rework", "low": "abstain" if doubts else "keep"}
    return Answer.model_validate(
        {
            "verdict": verdict[gravest],
            "failures": failures[:MOST_FAILURES],
            "evidence": " ".join([annotation.outcome.evidence, *doubts[:10]]),
        }
    )


def _weigh(problem: Problem, rubric: Rubric) -> Failure | None:
    """A model may call a problem harmless, unless the rubric calls its reason critical."""
    if not (reason := rubric.reason(problem.reason or "")):
        return None
    severity = "low" if problem.severity == "low" and not reason.critical else reason.severity
    return Failure(reason=reason.id, severity=severity, note=problem.note, **problem.where)


def _problems(annotation: Annotation, rubric: Rubric) -> Iterator[Problem]:
    outcome, told = annotation.outcome, annotation.instruction
    if outcome.result in ("failure", "undone"):
        undone = outcome.result == "undone"
        where = {"start_s": outcome.failed_s, "place": outcome.place}
        yield Problem(
            outcome.reason or _reason_for_failing(rubric),
            "high",
            "The goal was reached, then undone." if undone else "The goal was not reached.",
            where | {"fix": "trim" if undone and outcome.goal_s is not None else None},
        )
    if told.match != "same":
        note = f"What was done: {told.corrected}" if told.corrected else "It is not as instructed."
        yield Problem(told.reason, told.severity, note, {"fix": "relabel"})
    for activity in annotation.activities:
        if activity.result in ("failure", "undone") or activity.hands_hidden_by:
            hidden = activity.hands_hidden_by and f", hands hidden by {activity.hands_hidden_by}"
            note = f"{activity.name}: {activity.result}{hidden or ''}."
            where = {"start_s": activity.start_s, "end_s": activity.end_s}
            yield Problem(activity.reason, activity.severity, note, where)
    for mistake in annotation.mistakes:
        mended = "" if mistake.recovered_s is None else f" (put right at {mistake.recovered_s:g} s)"
        where = {"start_s": mistake.start_s, "end_s": mistake.end_s, "place": mistake.place}
        yield Problem(mistake.reason, mistake.severity, mistake.what + mended, where)
    for fault in annotation.faults:
        where = {"start_s": fault.start_s, "end_s": fault.end_s, "artifact": fault.camera}
        note = f"{fault.kind.replace('_', ' ').capitalize()}."
        yield Problem(fault.reason, fault.severity, note, where)


def _reason_for_failing(rubric: Rubric) -> str | None:
    """Where the model names none, and the rubric leaves no choice."""
    fitting = [one.id for one in rubric.reasons if one.critical and one.stage == "execution"]
    return fitting[0] if len(fitting) == 1 else None


def _called_sound(annotation: Annotation) -> Iterator[Outcome | InstructionMatch | Activity]:
    if annotation.outcome.result == "success":
        yield annotation.outcome
    if annotation.instruction.match == "same":
        yield annotation.instruction
    for activity in annotation.activities:
        if activity.result == "success" and not activity.hands_hidden_by:
            yield activity


def _doubts(annotation: Annotation, problems: list[Problem], rubric: Rubric) -> Iterator[str]:
    """What stands in the way of a Keep, though no reason of the rubric names it."""
    critical = {reason.id for reason in rubric.reasons if reason.critical}
    if annotation.outcome.result != "success":
        yield "It was not seen to end in success."
    if annotation.instruction.match == "different":
        yield "It does something other than its instruction says."
    for claim in annotation.claims:
        if claim.seen != "yes":
            yield f"Named but not seen: {claim.object}."
    for activity in annotation.activities:
        if activity.result != "success":
            yield f"This was not seen to succeed: {activity.name}."
    for part in _called_sound(annotation):
        if part.severity != "low" or part.reason in critical:
            yield f"It is called sound, yet given {part.reason or f'{part.severity} severity'}."
    for problem in problems:
        if problem.reason is None and problem.severity != "low":
            yield f"The rubric has no reason for this: {problem.note}"
