from contests import certifying, entries
from jobs.actions import task
from jobs.models import Queue


@task(Queue.DECIDE)
def finish_run(candidate_id: int) -> None:
    entries.finish_run(candidate_id)


@task(Queue.DECIDE)
def advance(round_id: int) -> None:
    certifying.advance(round_id)
