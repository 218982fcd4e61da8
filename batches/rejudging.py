from django.db import transaction

from batches.actions import submit_batch
from batches.models import Rejudging
from batches.states import CURRENT
from jobs.actions import task
from jobs.models import Queue
from rubrics.queries import rubric_in_use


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
