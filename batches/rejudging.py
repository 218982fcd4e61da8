from collections.abc import Iterable

from django.db import transaction

from accounts.models import User
from batches.actions import ensure_no_release_of, submit_batch
from batches.facts import ADVANCE
from batches.models import Batch, Intake, Rejudging
from batches.order import set_order
from batches.scheduling import set_state, set_urgent
from batches.states import CURRENT, State
from jobs.actions import enqueue, task
from jobs.models import Queue
from rubrics.models import RubricVersion
from rubrics.queries import rubric_in_use


@transaction.atomic
def ask_to_rejudge(batches: Iterable[Batch], *, rubric: RubricVersion, actor: User) -> None:
    batches = list(batches)
    ensure_no_release_of(Intake.objects.filter(CURRENT, batch__in=batches))
    asked = [Rejudging.objects.create(batch=one, rubric=rubric, asked_by=actor) for one in batches]
    enqueue(rejudge.name, [one.pk for one in asked], project=rubric.project_id)


@task(Queue.DECIDE)
@transaction.atomic
def rejudge(rejudging_id: int) -> None:
    asked = Rejudging.objects.filter(pk=rejudging_id).first()
    if asked is None:
        return
    asked.rubric.project.lock()
    intakes = asked.batch.intakes.filter(CURRENT).select_related("episode")
    episodes = [intake.episode for intake in intakes.order_by("pk")]
    if episodes and asked.rubric == rubric_in_use(asked.rubric.project):
        older = asked.batch
        submitted = submit_batch(
            episodes,
            name=older.name,
            rubric=asked.rubric,
            actor=asked.asked_by,
            release_alone=older.released_alone,
        )
        for batch in Batch.objects.filter(pk__in={intake.batch_id for intake in submitted}):
            _steer_alike(batch, older)
    asked.delete()


def _steer_alike(batch: Batch, older: Batch) -> None:
    """Carry over what the customer chose. To judge a cancelled batch again is to want it run."""
    Batch.objects.filter(pk=batch.pk).update(when_silent=older.when_silent)
    if batch.urgent != older.urgent:
        set_urgent(batch, older.urgent)
    if batch.worst_first != older.worst_first:
        set_order(batch, worst_first=older.worst_first)
    if older.state not in (batch.state, Batch.State.CANCELLED):
        set_state(batch, Batch.State(older.state))
    if batch.state != Batch.State.RUNNING:
        # It admits nothing, but its findings and people's decisions must still be there.
        unmeasured = batch.intakes.filter(state=State.UNMEASURED)
        enqueue(ADVANCE, unmeasured.values_list("pk", flat=True), project=batch.rubric.project_id)
