"""What `keepset worker` runs: a Celery worker for each queue, and the clock that wakes them."""

import ctypes
import gc
import logging
import os
import platform
import signal
import socket
import time
from collections.abc import Callable, Container, Mapping
from multiprocessing import get_context
from multiprocessing.connection import wait
from threading import Thread

from django.conf import settings
from django.db import connection
from django.utils.module_loading import import_string

from evaluators.calls.apis import MODULES, dialect
from jobs import broker
from jobs.heartbeats import beat, is_our_turn
from jobs.models import Queue
from jobs.orphans import end_with_parent
from jobs.sweeps import sweep
from keepset.celery import SWEEP_S, app, stopping

M_ARENA_MAX = -8
SHORT_RUN_S, MOST_SHORT_RUNS = 60, 5
logger = logging.getLogger(__name__)


def work(processes: Mapping[str, int]) -> bool:
    """Runs until it is told to stop, or Celery keeps ending. Says whether it was told to."""
    _preload(processes)
    _keep_memory_level()
    told: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda heard, _: told.append(heard))
    short_runs = 0
    while True:
        began = time.monotonic()
        _run_once(processes, must_stop=lambda: bool(told))
        short_runs = short_runs + 1 if time.monotonic() - began < SHORT_RUN_S else 0
        if told or short_runs >= MOST_SHORT_RUNS:
            return bool(told)
        logger.error("A queue's Celery worker ended, so all are started again")


def _run_once(processes: Mapping[str, int], *, must_stop: Callable[[], bool]) -> None:
    """Runs a Celery worker for each queue until one of them ends, or it must stop."""
    name, stopping.value = f"{socket.gethostname()}-{os.getpid()}", False
    connection.close()
    workers = [
        get_context("fork").Process(target=_serve, args=(name, queue, count))
        for queue, count in processes.items()
    ]
    for worker in workers:
        worker.start()

    def ring() -> None:
        for queue, count in processes.items():
            broker.resend_overdue([queue], count)

    def sweep_in_turn() -> None:
        if is_our_turn("sweep", every_s=SWEEP_S):
            sweep()

    chores = [_repeat(ring, broker.RING_EVERY_S), _repeat(lambda: beat(name, processes), SWEEP_S)]
    if Queue.DECIDE in processes:
        chores.append(_repeat(sweep_in_turn, 1))
    while not must_stop() and not wait([worker.sentinel for worker in workers], 0.2):
        pass

    stopping.value = True
    for worker in workers:
        worker.terminate()
    for worker in workers:
        worker.join()
    # Forking again is safe only once no other thread runs.
    while not must_stop() and any(chore.is_alive() for chore in chores):
        time.sleep(0.2)


def _preload(queues: Container[str]) -> None:
    """Or else each forked process would spend seconds on these, and hold a copy of its own."""
    for name in settings.KEEPSET_SWEEPS:
        import_string(name)
    if Queue.JUDGE in queues:
        for api in MODULES:
            dialect(api)


def _keep_memory_level() -> None:
    gc.freeze()
    # What outlives a call to a model grows old, and its pictures must not wait long to be freed.
    gc.set_threshold(10_000, 2, 2)
    if platform.libc_ver()[0] == "glibc":
        # Many threads would fragment a heap each, and only one of them runs at a time.
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)


def _serve(name: str, queue: str, count: int) -> None:
    # Ctrl-C reaches only the parent, which lets the jobs under way finish.
    os.setsid()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    end_with_parent()
    options = [f"--hostname={queue}@{name}", f"--queues={queue}", f"--concurrency={count}"]
    app.worker_main(["--quiet", "worker", *options])


def _repeat(chore: Callable[[], object], pause_s: float) -> Thread:
    def loop() -> None:
        while not stopping.value:
            try:
                chore()
            except Exception:
                logger.exception("A worker's chore failed, and will be tried again")
                connection.close()
            time.sleep(pause_s)
        connection.close()

    thread = Thread(target=loop, daemon=True)
    thread.start()
    return thread
