"""Running jobs on threads: in a Celery worker's process, or with no broker in this one."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from functools import partial
from weakref import WeakSet

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone
from filelock import FileLock, Timeout

from jobs import leases
from jobs.actions import Write, begin, end
from jobs.connections import ConnectionPool
from jobs.cores import CORES
from jobs.groups import write_in_groups
from jobs.models import Job, Queue
from jobs.outages import patiently
from jobs.sweeps import sweep

THREADS = {
    # Each core has its next episode waiting, so that none idles while a thread takes a result.
    Queue.DECODE: 2 * CORES + 1,
    Queue.JUDGE: settings.KEEPSET_JUDGE_THREADS,
    Queue.DECIDE: 1,
}
MOST_CONNECTIONS = {
    # PostgreSQL allows 100 by default, and the web server needs some.
    Queue.DECODE: 40,
    # All of its other threads wait on a model, and hold no connection.
    Queue.JUDGE: 3,
}
# Jobs taken ahead for each queue, so that its threads do not wait on the next query.
BACKLOG = 32
# Quick jobs get a backlog of this many times what has just ended, up to a limit.
TURNS_AHEAD, MOST_BACKLOG = 3, 128
PAUSE_S, WORKERS_PAUSE_S = 0.2, 0.4

# Told, several times a second, how many jobs this process has finished since it was last told.
OnProgress = Callable[[int], None]


def finish(*, project: int, on_progress: OnProgress = lambda _: None) -> None:
    """Return once the project has no job to do, doing the work unless someone else does."""
    queued = Job.objects.filter(project=project, due_at__isnull=False)
    # While this process holds the pool, nobody else can seal other projects' answers.
    taken = queued | Job.objects.filter(queue=Queue.DECIDE)

    def run_queued() -> None:
        while patiently(queued.exists):
            if settings.REDIS_URL or not patiently(lambda: work(taken, on_progress)):
                patiently(lambda: on_progress(0))
                time.sleep(PAUSE_S)

    while True:
        run_queued()
        try:
            patiently(sweep)
        except Exception:
            # The other sweeps have run, and may have found work.
            run_queued()
            raise
        if not patiently(queued.exists):
            return


def work(
    jobs: QuerySet[Job],
    on_progress: OnProgress = lambda _: None,
    *,
    must_stop: Callable[[], bool] = lambda: False,
) -> bool:
    """Run the jobs that are due, and those that they lead to. Says whether there were any.

    One process at a time works for a home folder. The operating system frees its lock when it
    dies, so after a crash the next process takes up every job at once, with no lease to wait out.
    """
    with suppress(Timeout), FileLock(settings.KEEPSET_HOME / "pool.lock", blocking=False):
        leases.end_all()
        return drain(jobs, THREADS, on_progress, must_stop=must_stop)
    return False


def drain(
    jobs: QuerySet[Job],
    threads: Mapping[Queue, int],
    on_progress: OnProgress = lambda _: None,
    *,
    must_stop: Callable[[], bool] = lambda: False,
    linger_s: float = 0,
) -> bool:
    """Run these queues' jobs until none has been due for `linger_s`. Says if there were any."""
    if not jobs.filter(queue__in=threads, due_at__lte=timezone.now()).exists():
        return False
    pause_s = WORKERS_PAUSE_S if linger_s else PAUSE_S
    with _WorkerPool(jobs, threads) as pool:
        busy_at = time.monotonic()
        while True:
            began = time.monotonic()
            if must_stop():
                patiently(pool.give_up_backlog)
            has_all = must_stop() or patiently(pool.take_more)
            if pool.taken:
                wait(pool.taken, pause_s)
                patiently(lambda: on_progress(pool.clear_finished()))
                busy_at = time.monotonic()
            elif must_stop() or began - busy_at >= linger_s:
                return pool.has_worked
            # Taking each job as it comes would cost as much as running it.
            if linger_s and has_all:
                time.sleep(max(began + pause_s - time.monotonic(), 0))


class _Threads:
    def __init__(self, count: int, connections: int) -> None:
        self._executor, self._connections = ThreadPoolExecutor(count), ConnectionPool(connections)

    def submit(self, step: Callable[[], bool | Write]) -> Future[bool | Write]:
        def connected() -> bool | Write:
            with self._connections.taken():
                return step()

        return self._executor.submit(connected)

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)
        self._connections.close()


class _WorkerPool(ExitStack):
    def __init__(self, jobs: QuerySet[Job], threads: Mapping[Queue, int]) -> None:
        super().__init__()
        self.taken: dict[Future[bool | Write], Job] = {}
        self.has_worked = False
        self._just_ended = Counter[str]()
        self._holder, self._sizes = leases.Holder(jobs), threads
        self._threads = {
            queue: _Threads(count, min(count, MOST_CONNECTIONS.get(queue, count)))
            for queue, count in threads.items()
        }
        # For the writes of a group that failed. One may wait long for a lock, so this thread,
        # which renews the leases, does not make it. Nor should it wait behind a queue's backlog.
        self._retrying, self._retries = _Threads(1, 1), WeakSet[Future[bool | Write]]()
        self.callback(self._end)

    def take_more(self) -> bool:
        """Leases due jobs for the threads, and says whether it had room for all of them."""
        busy, has_all = Counter(job.queue for job in self.taken.values()), True
        for queue, threads in self._threads.items():
            backlog = min(max(TURNS_AHEAD * self._just_ended[queue], BACKLOG), MOST_BACKLOG)
            room = self._sizes[queue] + backlog - busy[queue]
            while room >= BACKLOG // 2 and (jobs := self._holder.take(queue, room)):
                room -= len(jobs)
                self.has_worked = True
                for job in _without_repeats(jobs):
                    self.taken[threads.submit(partial(begin, job, holder=self._holder.name))] = job
            has_all &= room >= BACKLOG // 2
        return has_all

    def give_up_backlog(self) -> None:
        unbegun = [one for one in self.taken if one not in self._retries and one.cancel()]
        self._holder.give_back([self.taken.pop(future).pk for future in unbegun])

    def clear_finished(self) -> int:
        """Makes the writes that tasks left, deletes the jobs that are done, and raises errors."""
        done = [future for future in self.taken if future.done()]
        self._end_jobs([future for future in done if not future.exception()])
        self._just_ended = Counter(self.taken.pop(one).queue for one in done if one in self.taken)
        lost = self._holder.renew([job.pk for job in self.taken.values()])
        for future, job in list(self.taken.items()):
            if job.pk in lost and future.cancel():
                del self.taken[future]
        for future in done:
            future.result()
        return self._just_ended.total()

    def _end_jobs(self, done: list[Future[bool | Write]]) -> None:
        ended = [self.taken[one].pk for one in done if one.result() is True]
        writes = [(one, left) for one in done if callable(left := one.result())]
        try:
            for group, has_committed in write_in_groups(writes):
                for future, write in group:
                    if has_committed:
                        ended.append(self.taken[future].pk)
                    else:
                        self._retry(self.taken.pop(future), write)
        finally:
            if ended:
                self._holder.delete(ended)

    def _retry(self, job: Job, write: Write) -> None:
        future = self._retrying.submit(partial(end, job, write, holder=self._holder.name))
        self._retries.add(future)
        self.taken[future] = job

    def _end(self) -> None:
        try:
            self.give_up_backlog()
            while self.taken:
                wait(self.taken)
                self.clear_finished()
        finally:
            for threads in (*self._threads.values(), self._retrying):
                threads.close()
            # Left held after an error, such as a full disk, they would each count a death.
            self._holder.give_back([job.pk for job in self.taken.values()])


def _without_repeats(jobs: Iterable[Job]) -> Iterable[Job]:
    """Deletes all but the first job of each task and subject, since one run does for all."""
    first: dict[tuple[str, int], Job] = {}
    repeats = [job.pk for job in jobs if first.setdefault((job.task, job.subject), job) != job]
    if repeats:
        Job.objects.filter(pk__in=repeats).delete()
    return first.values()
