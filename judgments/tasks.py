from contextlib import suppress

from django.utils import timezone

from jobs.actions import task
from jobs.models import Queue
from judgments import actions
from judgments.models import Assignment


@task(Queue.DECIDE)
def seal(assignment_id: int) -> None:
    actions.seal(assignment_id)


def expire() -> None:
    overdue = Assignment.objects.filter(state=Assignment.State.OPEN, deadline__lt=timezone.now())
    for assignment in overdue.select_related("rubric"):
        with suppress(actions.Refused):
            actions.fail(assignment, "deadline")
