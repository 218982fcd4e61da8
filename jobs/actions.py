import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from jobs import broker
from jobs.inserting import insert_for_each
from jobs.models import Job, Queue

TRIES = 3
LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)
EVERY_JOB = Q()
logger = logging.getLogger(__name__)


class Held(Exception):
    """A task cannot go on until a person acts. Its job stays owed, and is not tried unasked."""


@dataclass(frozen=True)
class Task:
    """A function of one row's id that is safe to run twice. Its import path is its name."""

    function: Callable[[int], None]
    queue: Queue

    @property
    def name(self) -> str:
        return f"{self.function.__module__}.{self.function.__name__}"


def task(queue: Queue) -> Callable[[Callable[[int], None]], Task]:
    return lambda function: Task(function, queue)


def owe(name: str, subjects: Iterable[int], *, project: int, at: datetime | None = None) -> None:
    """Make a task owed. The debt commits, or rolls back, with the caller's transaction."""
    queue, due_at = import_string(name).queue, at or timezone.now()
    jobs = Job.objects.bulk_create(
        Job(task=name, subject=subject, project=project, queue=queue, due_at=due_at)
        for subject in subjects
    )
    if settings.REDIS_URL:
        # If the broker is down, the job stays owed and a sweep sends it.
        transaction.on_commit(lambda: broker.send(jobs), robust=True)


def owe_each(name: str, rows: QuerySet[Any], *, subject: str, project: int) -> None:
    """As `owe`, for the ids in a field of very many rows. With a broker, a sweep sends them."""
    queue = import_string(name).queue
    insert_for_each(rows, Job, task=name, subject=F(subject), project=project, queue=queue.value)


def run(job: Job) -> None:
    row = Job.objects.filter(pk=job.pk)
    try:
        import_string(job.task).function(job.subject)
    except Held as hold:
        row.update(failures=0, due_at=None, error=str(hold))
    except Exception as error:
        failures = job.failures + 1
        again = timezone.now() + timedelta(seconds=failures) if failures < TRIES else None
        row.update(failures=failures, due_at=again, error=f"{type(error).__name__}: {error}")
        logger.log(
            logging.WARNING if again else logging.ERROR,
            "%s(%s) failed",
            job.task,
            job.subject,
            exc_info=True,
        )
    else:
        row.delete()


def hurry(jobs: QuerySet[Job]) -> None:
    """Put these ahead of all else that is due. A broker's queue keeps its own order."""
    jobs.filter(due_at__lte=timezone.now()).update(due_at=LONG_AGO)


def retry_failed(*, project: int, among: Q = EVERY_JOB) -> None:
    stopped = Job.objects.filter(among, project=project, due_at=None)
    stopped.update(due_at=timezone.now(), failures=0)


def resume_held(*, among: Q) -> None:
    Job.objects.filter(among, due_at=None, failures=0).update(due_at=timezone.now())


def why_held(*, project: int, among: Q = EVERY_JOB) -> list[str]:
    held = Job.objects.filter(among, project=project, due_at=None, failures=0)
    return sorted(set(held.values_list("error", flat=True)))


def sweep() -> None:
    for name in settings.KEEPSET_SWEEPS:
        import_string(name)()
