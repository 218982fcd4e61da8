"""The failures on which an intake's decision rests, whoever made it."""

from collections.abc import Iterator

from batches.facts import Facts
from batches.gates import trips
from batches.models import Decision
from batches.overruled import agreeing_answers
from rubrics.answers import Failure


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
