import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from inputs.disk import DISK_FULL, is_disk_full
from jobs import broker
from jobs.inserting import insert_for_each
from jobs.models import Job, Queue
from jobs.outages import is_outage, patiently
from jobs.prepared import compiled, insert

TRIES = 3
MOST_DEATHS = 8
LATER_S = 10
DELETED_AT_ONCE = 500
LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)
EVERY_JOB = Q()
GiveUp = Callable[[int, str], None]
# The brief database work with which a task ends. It may be rolled back and called again.
# It changes no round, panel, seat or gold, which its group reads once, and it looks for no job
# that it has enqueued, since its group adds those last.
Write = Callable[[], None]
TaskFunction = Callable[[int], Write | None]
# The other fields of new jobs, by their task, their subject and any time that was asked for.
Collected = dict[tuple[str, int, datetime | None], dict[str, Any]]
_collected: ContextVar[Collected | None] = ContextVar("collected", default=None)
logger = logging.getLogger(__name__)


class Held(Exception):
    """A task cannot go on until a person acts. Its job stays queued, and is not tried unasked."""


class Later(Exception):
    """A task waits for something that should return by itself. That is no failure of its own."""


@dataclass(frozen=True)
class Task:
    """A function of one row's id that is safe to run twice. `keepset.tasks` gives it its name.

    It may return its last write instead of making it, so that many share a transaction.
    """

    function: TaskFunction
    queue: Queue
    # Given the id and the error once a job has stopped, it marks the row as failed.
    give_up: GiveUp | None = None

    @property
    def name(self) -> str:
        path = f"{self.function.__module__}.{self.function.__name__}"
        return next(name for name, known in settings.KEEPSET_TASKS.items() if known == path)


def task_named(name: str) -> Task:
    found: Task = import_string(settings.KEEPSET_TASKS[name])
    return found


def task(queue: Queue, *, give_up: GiveUp | None = None) -> Callable[[TaskFunction], Task]:
    return lambda function: Task(function, queue, give_up)


def enqueue(
    name: str, subjects: Iterable[int], *, project: int, at: datetime | None = None
) -> None:
    """Add a job for each id. The jobs commit, or roll back, with the caller's transaction."""
    queue, due_at = task_named(name).queue, at or timezone.now()
    alike = {"task": name, "project": project, "queue": queue, "due_at": due_at}
    if (collected := _collected.get()) is None:
        _add([Job(subject=subject, **alike) for subject in subjects])
    else:
        collected.update(((name, subject, at), alike) for subject in subjects)


@contextmanager
def enqueuing_together() -> Iterator[None]:
    """Adds the jobs that are enqueued meanwhile at its end, each once. Use it in a transaction."""
    collected: Collected = {}
    token = _collected.set(collected)
    try:
        yield
    finally:
        _collected.reset(token)
    _add([Job(subject=subject, **alike) for (_, subject, _), alike in collected.items()])


def _add(jobs: list[Job]) -> None:
    insert(*jobs)
    if jobs and settings.REDIS_URL:
        # If the broker is down, the job stays queued, and is sent when it is back.
        transaction.on_commit(lambda: broker.send(jobs), robust=True)


def enqueue_anew(name: str, subjects: Sequence[int], *, project: int) -> None:
    """As `enqueue`, in place of these ids' jobs that still wait for their turn.

    One that waits cannot do instead, since it might begin before the caller's changes commit.
    """
    waiting = Job.objects.filter(task=name, project=project, holder="", due_at__gt=LONG_AGO)
    wanted = set(subjects)
    older = [pk for pk, subject in waiting.values_list("pk", "subject") if subject in wanted]
    for start in range(0, len(older), DELETED_AT_ONCE):
        waiting.filter(pk__in=older[start : start + DELETED_AT_ONCE]).delete()
    enqueue(name, subjects, project=project)


def enqueue_each(name: str, rows: QuerySet[Any], *, subject: str, project: int) -> None:
    """As `enqueue`, for the ids in a field of very many rows. With a broker, a sweep sends them."""
    queue = task_named(name).queue
    insert_for_each(rows, Job, task=name, subject=F(subject), project=project, queue=queue.value)


def run(job: Job) -> None:
    if attempt(job):
        Job.objects.filter(pk=job.pk).delete()


def attempt(job: Job, *, holder: str | None = None) -> bool:
    """Runs the job, and says whether it is done. If not, its row says when it is due, or why not.

    `holder` is whoever has just leased it. A full disk is raised, since other jobs need it too.
    """
    holder = job.holder if holder is None else holder
    left = begin(job, holder=holder)
    return end(job, left, holder=holder) if callable(left) else left


def begin(job: Job, *, holder: str) -> bool | Write:
    """As `attempt`, but if the task returns a write, so does this."""
    with _put_back_on_error(job, holder):
        if job.holder and not _may_retry_after_death(job, holder):
            return False
        return task_named(job.task).function(job.subject) or True
    return False


def end(job: Job, write: Write, *, holder: str) -> bool:
    """Makes the write that `begin` returned, by itself, and says whether the job is done."""
    with _put_back_on_error(job, holder):
        write()
        return True
    return False


@contextmanager
def _put_back_on_error(job: Job, holder: str) -> Iterator[None]:
    put_back = partial(_put_back, job, holder)
    try:
        yield
    except Held as hold:
        put_back(failures=0, due_in_s=None, error=str(hold))
    except Later as delay:
        put_back(failures=job.failures, due_in_s=LATER_S, error=str(delay))
    except Exception as error:
        if is_disk_full(error):
            put_back(failures=0, due_in_s=None, error=DISK_FULL)
            raise
        failures = job.failures + (not is_outage(error))
        again = failures if failures < TRIES else None
        put_back(failures=failures, due_in_s=again, error=f"{type(error).__name__}: {error}")
        level = logging.ERROR if again is None else logging.WARNING
        about = {"task": job.task, "subject": job.subject, "project": job.project}
        logger.log(level, "%s(%s) failed", job.task, job.subject, exc_info=True, extra=about)


def _row(job: Job, holder: str) -> QuerySet[Job]:
    """A lease can end under a process that stalls, and the job is then another's."""
    return Job.objects.filter(pk=job.pk, holder=holder)


def _may_retry_after_death(job: Job, holder: str) -> bool:
    """Counts a holder's death, or stops the job, so that no bad file ends workers for ever."""
    if job.deaths < MOST_DEATHS:
        _row(job, holder).update(deaths=job.deaths + 1)
        return True
    error = f"The process that ran {job.task} died, {job.deaths + 1} times in a row."
    _put_back(job, holder, failures=TRIES, due_in_s=None, error=error)
    return False


def _put_back(job: Job, holder: str, *, failures: int, due_in_s: float | None, error: str) -> None:
    due_at = None if due_in_s is None else timezone.now() + timedelta(seconds=due_in_s)
    fields = {"failures": failures, "due_at": due_at, "error": error.replace("\0", "")}
    patiently(lambda: _row(job, holder).update(holder="", deaths=0, **fields))


def hurry(jobs: QuerySet[Job]) -> None:
    """Put these ahead of all else that is due in their project."""
    jobs.filter(due_at__lte=timezone.now()).update(due_at=LONG_AGO)


def retry_failed(*, project: int, among: Q = EVERY_JOB) -> None:
    stopped = Job.objects.filter(among, project=project, due_at=None)
    stopped.update(due_at=timezone.now(), failures=0)


def resume_held(*, among: Q) -> None:
    Job.objects.filter(among, due_at=None, failures=0).update(due_at=timezone.now())


def why_held(*, project: int, among: Q = EVERY_JOB) -> list[str]:
    held = Job.objects.filter(among, project=project, due_at=None, failures=0)
    return sorted(set(held.values_list("error", flat=True)))


def give_up_stopped() -> None:
    """Ends each job that has failed too often, if its task has a way to show that to people."""
    for name in _stopped_tasks():
        if give_up := task_named(name).give_up:
            with transaction.atomic():
                for job in _stopped().filter(task=name).select_for_update(skip_locked=True):
                    give_up(job.subject, job.error)
                    job.delete()


def _stopped() -> QuerySet[Job]:
    return Job.objects.filter(queue__in=Queue.values, due_at=None, failures__gt=0)


@compiled
def _stopped_tasks() -> QuerySet[Job, str]:
    return _stopped().values_list("task", flat=True).distinct()
