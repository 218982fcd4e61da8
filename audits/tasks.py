from audits.models import Audit
from batches.facts import Facts
from batches.models import Decision, Intake
from rubrics.schema import UNEXPLAINED


def count() -> None:
    """Note each audited episode that an expert has decided since the last sweep."""
    finished = Intake.objects.filter(
        audited=True, audit=None, decision__decided_by=Decision.By.EXPERT
    )
    finished = finished.select_related("episode", "rubric", "panel", "decision__judgment")
    Audit.objects.bulk_create(map(_audit, finished.order_by("pk")), ignore_conflicts=True)


def _audit(intake: Intake) -> Audit:
    assert intake.decision is not None
    assert intake.decision.judgment is not None
    facts, answer = Facts(intake), intake.decision.judgment.answer
    classes = answer.classes(facts.rubric)
    if intake.panel and intake.panel.round.classes == [UNEXPLAINED] and answer.verdict == "reject":
        classes = frozenset({UNEXPLAINED})
    return Audit(
        intake=intake,
        panel=intake.panel,
        verdict=answer.verdict,
        classes=sorted(classes),
        failed_gates=intake.gates == Intake.Gates.FAILED,
        consensus=facts.consensus or "",
        votes={vote.judge: vote.verdict for vote in facts.votes},
    )
