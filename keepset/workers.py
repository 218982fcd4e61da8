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
logger = logging.getLogger(__name__)


def work(processes: Mapping[str, int]) -> bool:
    """Runs until it is told to stop, or one worker ends. Says whether it was told to."""
    name = f"{socket.gethostname()}-{os.getpid()}"
    _preload(processes)
    _keep_memory_level()
    connection.close()
    workers = [
        get_context("fork").Process(target=_serve, args=(name, queue, count))
        for queue, count in processes.items()
    ]
    for worker in workers:
        worker.start()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: setattr(stopping, "value", True))

    def ring() -> None:
        for queue, count in processes.items():
            broker.resend_overdue([queue], count)

    def sweep_in_turn() -> None:
        if is_our_turn("sweep", every_s=SWEEP_S):
            sweep()

    _repeat(ring, broker.RING_EVERY_S)
    _repeat(lambda: beat(name, processes), SWEEP_S)
    if Queue.DECIDE in processes:
        _repeat(sweep_in_turn, 1)
    while not stopping.value and not wait([worker.sentinel for worker in workers], 0.2):
        pass

    was_told, stopping.value = bool(stopping.value), True
    for worker in workers:
        worker.terminate()
    for worker in workers:
        worker.join()
    return was_told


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
    end_with_parent()
    options = [f"--hostname={queue}@{name}", f"--queues={queue}", f"--concurrency={count}"]
    app.worker_main(["--quiet", "worker", *options])


def _repeat(chore: Callable[[], object], pause_s: float) -> None:
    def loop() -> None:
        while not stopping.value:
            try:
                chore()
            except Exception:
                logger.exception("A worker's chore failed, and will be tried again")
                connection.close()
            time.sleep(pause_s)

    Thread(target=loop, daemon=True).start()
