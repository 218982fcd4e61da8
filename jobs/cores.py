"""Pure arithmetic in other processes, since this one's threads share one interpreter lock."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import cache
from itertools import count
from multiprocessing import get_context
from typing import TypeVar

from django.conf import settings

from jobs.orphans import end_with_parent

# Starting the processes takes about as long as this many small calls.
WORTH_STARTING = 20
T = TypeVar("T")
U = TypeVar("U")
_calls = count()


def on_any_core(function: Callable[[T], U], argument: T) -> U:
    """Calls the function, in another process once that pays. Its module must not need Django."""
    if not settings.KEEPSET_PROCESSES or next(_calls) < WORTH_STARTING:
        return function(argument)
    try:
        processes = _processes()
        with _ctrl_c_blocked():
            future = processes.submit(function, argument)
        return future.result()
    except BrokenProcessPool:
        _processes.cache_clear()
        raise


@cache
def _processes() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(os.cpu_count(), get_context("spawn"), end_with_parent)


@contextmanager
def _ctrl_c_blocked() -> Iterator[None]:
    """A process that is started meanwhile inherits this, so Ctrl-C cannot end it in its imports."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
