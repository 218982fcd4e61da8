from django.db.models import QuerySet

from checks.queries import with_measured
from evaluators import actions
from evaluators.deferred.waiting import with_deferring
from evaluators.queries import with_setup
from jobs.actions import Write, task
from jobs.models import Queue
from jobs.prepared import prepared
from judgments.models import Assignment


@task(Queue.JUDGE)
def judge(assignment_id: int) -> Write | None:
    [assignment] = _assignment(assignment_id)
    return actions.judge(assignment)


@task(Queue.DECIDE)
def judge_next(assignment_id: int) -> None:
    actions.judge_next(assignment_id)


@prepared
def _assignment(pk: int) -> QuerySet[Assignment]:
    found = with_setup(with_deferring(with_measured(Assignment.objects.filter(pk=pk))))
    return found.select_related("episode", "rubric").defer("rubric__content")
