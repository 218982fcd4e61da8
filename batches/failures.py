"""The failures on which an intake's decision rests, whoever made it."""

from collections.abc import Iterator

from batches.facts import Facts
from batches.gates import trips
from batches.models import Decision
from batches.overruled import agreeing_answers
from episodes.passes import TRACKED
from rubrics.answers import Failure
from rubrics.schema import Stage


def failures_of(facts: Facts) -> list[Failure]:
    """The failures behind a decision. A pending intake has none, since its votes are secret."""
    decision = facts.intake.decision
    if decision is None:
        return []
    if decision.judgment:
        return list(decision.judgment.answer.failures)
    if decision.decided_by == Decision.By.GATE:
        return [*(facts.carried.failures if facts.carried else ()), *_at_the_gates(facts)]
    agreeing = agreeing_answers(facts, decision.verdict)
    return list(dict.fromkeys(failure for answer in agreeing for failure in answer.failures))


def stage_of(failure: Failure, facts: Facts) -> Stage:
    """Its reason's stage, but a gate on what a tracker wrote calls for no new recording."""
    reason = facts.rubric.reason(failure.reason)
    # What no reason of the rubric names is a hard gate, and so a fault of the recording.
    stage = reason.stage if reason else "capture"
    is_gated = stage == "capture" and failure in _at_the_gates(facts)
    return "tracking" if is_gated and _is_trackers(failure.artifact, facts) else stage


def _is_trackers(stream: str, facts: Facts) -> bool:
    """Whether a stream is a log that holds tracks and no robot, or its signal or its clock."""
    episode = facts.intake.episode
    source = None if episode.erasure_id else episode.source
    if source is None or stream in (camera.name for camera in source.cameras):
        return False
    files = {one.file for one in facts.assessment.findings if one.stream == stream}
    logs = [log for log in source.logs if stream in (log.name, *(c.name for c in log.columns))]
    logs = logs or [log for log in source.logs if (p := log.source.part()) and p.path in files]
    roles = {column.role for log in logs for column in log.columns}
    return "track" in roles and roles <= {*TRACKED, "other"}


def _at_the_gates(facts: Facts) -> Iterator[Failure]:
    """Each under the rubric's reason for its check, or else under the check's own id."""
    for gate in facts.gates.failed:
        for finding in facts.assessment.findings:
            if trips(gate, finding):
                reason = facts.rubric.reason_for(gate.check, finding.covers)
                yield Failure(
                    reason=reason.id if reason else gate.check,
                    severity="high" if gate.verdict == "reject" else "medium",
                    start_s=finding.start_s and max(finding.start_s, 0),
                    end_s=finding.end_s,
                    artifact=(finding.stream or "")[:200],
                    note=finding.message,
                )
