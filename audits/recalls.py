"""Taking back what a panel decided, and sending it to experts."""

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from accounts.actions import tell
from audits.detector import Detector
from audits.models import Alarm, Evidence
from batches import transitions
from batches.facts import ADVANCE, Facts
from batches.models import Decision, Intake
from contests.statistics.consensus import KEEP, REJECT, REWORK
from contests.statistics.pools import GOLD_KEEPS
from jobs.actions import enqueue
from judgments.models import Judgment
from records.models import Record
from reviews.models import Review


def recall_after(alarm: Alarm) -> None:
    """Recall, one at a time, the decisions that lack a quorum without the votes in doubt."""
    why = "Audits raised an alarm, and without the votes in doubt it has no quorum."
    for intake_id in _in_doubt(alarm).values_list("pk", flat=True):
        with transaction.atomic():
            intake = _lock_if_by_panel(intake_id)
            if intake and Facts(intake).consensus is None:
                _send_back(intake, why=why, cause=alarm.record)
                alarm.recalled.add(intake)
    Alarm.objects.filter(pk=alarm.pk).update(recall_done=True)
    if count := alarm.recalled.count():
        text = f"Decisions recalled after the alarm, and now with experts: {count:,}."
        tell(alarm.record.project, text, kind="recall", key=str(alarm.public_id))


def recall_all(intakes: QuerySet[Intake], *, why: str, cause: Record) -> None:
    """Recall those that a panel decided. One at a time holds up nothing, and can resume."""
    for intake_id in intakes.values_list("pk", flat=True):
        with transaction.atomic():
            if intake := _lock_if_by_panel(intake_id):
                _send_back(intake, why=why, cause=cause)


def _lock_if_by_panel(intake_id: int) -> Intake | None:
    intake = Intake.objects.select_for_update(no_key=True).get(pk=intake_id)
    return intake if intake.decision and intake.decision.decided_by == Decision.By.PANEL else None


def _send_back(intake: Intake, *, why: str, cause: Record) -> None:
    transitions.send_to_experts(intake, Review.Purpose.RECALL)
    transitions.recall(intake, why=why, cause=cause)
    enqueue(ADVANCE, [intake.pk], project=cause.project_id)


def _in_doubt(alarm: Alarm) -> QuerySet[Intake]:
    """Decisions since the drift began, in the order of the judge's answers or of intake."""
    start, about_drops = alarm.drift_start, alarm.raised_by.stratum == GOLD_KEEPS
    keeps = [KEEP] if alarm.seat or not about_drops else []
    decided = alarm.panel.intakes.filter(
        decision__decided_by=Decision.By.PANEL,
        decision__verdict__in=[*keeps, *([REWORK, REJECT] if about_drops else [])],
    ).order_by("pk")
    if start.number == 1 and start.source == start.Source.FRESH and start.panel == alarm.panel:
        # No audit speaks for any of this panel's work.
        return decided
    # Audits count in the order that they were sent, which need not be that of their answers.
    stream = Detector(start.panel, start.seat, Evidence.Source(start.source), start.stratum)
    drift = stream.evidence.filter(number__gte=start.number)
    votes = Judgment.objects.filter(
        assignment__then=ADVANCE,
        assignment__subject=OuterRef("pk"),
        created_at__gte=drift.earliest("voted_at").voted_at,
        **({"judge": alarm.seat.version.digest} if alarm.seat else {}),
    )
    since = Q(Exists(votes))
    if first := start.intake:
        since |= Q(batch__gt=first.batch_id) | Q(batch=first.batch_id, position__gte=first.position)
    return decided.filter(since)
