from contests import actions
from jobs.actions import task
from jobs.models import Queue


@task(Queue.DECIDE)
def advance(round_id: int) -> None:
    actions.advance(round_id)
