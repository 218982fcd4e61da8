"""The order in which experts take a batch: keyed and random, or the worst first."""

from django.db import transaction

from batches.models import Batch, Intake
from batches.states import SHELVED
from checks.findings import Assessment
from checks.queries import assessment_of
from checks.rank import badness
from judgments.models import URGENT, Assignment
from reviews.queries import queue_of


def priority_of(intake: Intake, assessment: Assessment) -> int:
    """Its priority with experts: from measurements alone, so it does not tell why it waits."""
    worst = round(1000 * badness(assessment)) if intake.batch.worst_first else 0
    return worst + URGENT * intake.batch.urgent


@transaction.atomic
def set_order(batch: Batch, *, worst_first: bool) -> None:
    batch.worst_first = worst_first
    batch.save(update_fields=["worst_first"])
    episodes = batch.intakes.exclude(SHELVED).values("episode")
    waiting = list(queue_of(batch.rubric.project).filter(episode__in=episodes))
    intakes = {intake.episode_id: intake for intake in batch.intakes.select_related("episode")}
    for assignment in waiting:
        intake = intakes[assignment.episode_id]
        assessment = assessment_of(intake.episode, batch.rubric.definition)
        assignment.priority = priority_of(intake, assessment)
    Assignment.objects.bulk_update(waiting, ["priority"], batch_size=500)
