from collections.abc import Iterable

from django.db import transaction

from accounts.models import User
from batches.actions import ensure_no_release_of, submit_batch
from batches.models import Batch, Intake, Rejudging
from batches.states import CURRENT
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
        submit_batch(episodes, name=asked.batch.name, rubric=asked.rubric, actor=asked.asked_by)
    asked.delete()
