"""Running jobs with no broker: threads in this process. Decoders and numpy release the GIL."""

import os
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress

from django.conf import settings
from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone
from filelock import FileLock, Timeout

from jobs.actions import run, sweep
from jobs.models import Job, Queue

THREADS = {Queue.DECODE: os.cpu_count() or 1, Queue.JUDGE: 8, Queue.DECIDE: 1}
PAUSE_S = 0.2

# Told, several times a second, how many jobs this process has finished since it was last told.
OnProgress = Callable[[int], None]


def finish(*, project: int, on_progress: OnProgress = lambda _: None) -> None:
    """Return once nothing is owed for the project, doing the work unless someone else does."""
    owed = Job.objects.filter(project=project, due_at__isnull=False)
    while True:
        while owed.exists():
            if settings.REDIS_URL or not work(owed, on_progress):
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
    running: dict[Future[None], Job] = {}
    worked = False
    with ThreadPoolExecutor(sum(THREADS.values())) as threads:
        while True:
            busy = Counter(job.queue for job in running.values())
            due = jobs.filter(due_at__lte=timezone.now()).order_by("due_at", "pk")
            due = due.exclude(pk__in=[job.pk for job in running.values()])
            for queue, limit in THREADS.items():
                for job in due.filter(queue=queue)[: limit - busy[queue]]:
                    running[threads.submit(_run_and_disconnect, job)] = job
            if not running:
                return worked
            worked = True
            done = wait(running, PAUSE_S, FIRST_COMPLETED).done
            for future in done:
                del running[future]
                future.result()
            on_progress(len(done))


def _run_and_disconnect(job: Job) -> None:
    try:
        run(job)
    finally:
        connection.close()
