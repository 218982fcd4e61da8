from evaluators import actions
from jobs.actions import task
from jobs.models import Queue
from judgments.models import Assignment


@task(Queue.JUDGE)
def judge(assignment_id: int) -> None:
    actions.judge(Assignment.objects.select_related("episode", "rubric").get(pk=assignment_id))
