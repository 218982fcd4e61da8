from jobs.actions import task
from jobs.models import Queue
from reviews import actions


@task(Queue.DECIDE)
def settle(review_id: int) -> None:
    actions.settle(review_id)
