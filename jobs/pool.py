"""Running jobs with no broker: threads in this process. Decoders and numpy release the GIL."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress

from django.conf import settings
from django.db import connections
from django.db.models import QuerySet
from django.utils import timezone
from filelock import FileLock, Timeout

from jobs.actions import run, sweep
from jobs.models import Job, Queue

# One more than the cores, so that none idles while a thread writes its result.
THREADS = {Queue.DECODE: (os.cpu_count() or 1) + 1, Queue.JUDGE: 8, Queue.DECIDE: 1}
# Jobs taken ahead for each queue, so that its threads do not wait on the next query.
BACKLOG = 64
PAUSE_S = 0.2

# Told, several times a second, how many jobs this process has finished since it was last told.
OnProgress = Callable[[int], None]


def finish(*, project: int, on_progress: OnProgress = lambda _: None) -> None:
    """Return once nothing is owed for the project, doing the work unless someone else does."""
    owed = Job.objects.filter(project=project, due_at__isnull=False)
    # While this process holds the pool, nobody else can seal other projects' answers.
    taken = owed | Job.objects.filter(queue=Queue.DECIDE)
    while True:
        while owed.exists():
            if settings.REDIS_URL or not work(taken, on_progress):
                on_progress(0)
                time.sleep(PAUSE_S)
        sweep()
        if not owed.exists():
            return


def work(jobs: QuerySet[Job], on_progress: OnProgress = lambda _: None) -> bool:
    """Run the jobs that are due, and those that they lead to. Says whether there were any.

    One process at a time works for a home folder. The operating system frees its lock when it
    dies, so after a crash the next process takes up every job at once, with no lease to wait out.
    """
    with suppress(Timeout), FileLock(settings.KEEPSET_HOME / "pool.lock", blocking=False):
        return _run_due(jobs, on_progress)
    return False


def _run_due(jobs: QuerySet[Job], on_progress: OnProgress) -> bool:
    taken: dict[Future[None], Job] = {}
    worked = False
    with ExitStack() as stack:
        pools = {queue: stack.enter_context(_threads(count)) for queue, count in THREADS.items()}
        while True:
            due = jobs.filter(due_at__lte=timezone.now()).order_by("due_at", "pk")
            due = due.exclude(pk__in=[job.pk for job in taken.values()])
            busy = Counter(job.queue for job in taken.values())
            for queue, threads in pools.items():
                room = THREADS[queue] + BACKLOG - busy[queue]
                for job in _without_repeats(due.filter(queue=queue)[:room]):
                    taken[threads.submit(run, job)] = job
            if not taken:
                return worked
            worked = True
            done = wait(taken, PAUSE_S).done
            for future in done:
                del taken[future]
                future.result()
            on_progress(len(done))


def _without_repeats(jobs: Iterable[Job]) -> Iterable[Job]:
    """One run that has yet to start pays every debt of the same task and subject."""
    first: dict[tuple[str, int], Job] = {}
    repeats = [job.pk for job in jobs if first.setdefault((job.task, job.subject), job) != job]
    if repeats:
        Job.objects.filter(pk__in=repeats).delete()
    return first.values()


@contextmanager
def _threads(count: int) -> Iterator[ThreadPoolExecutor]:
    """Threads that each keep a database connection for as long as they last."""
    opened = []

    def share_connection() -> None:
        connection = connections["default"]
        connection.inc_thread_sharing()
        opened.append(connection)

    threads = ThreadPoolExecutor(count, initializer=share_connection)
    try:
        yield threads
    finally:
        threads.shutdown(cancel_futures=True)
        for connection in opened:
            connection.close()
