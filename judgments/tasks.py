from jobs.actions import task
from jobs.models import Queue
from judgments import actions


@task(Queue.DECIDE)
def seal(assignment_id: int) -> None:
    actions.seal(assignment_id)


def expire() -> None:
    actions.enforce_deadlines()
