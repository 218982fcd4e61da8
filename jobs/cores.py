"""Pure arithmetic in other processes, since this one's threads share one interpreter lock."""

import gc
import os
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from importlib import import_module
from multiprocessing import get_context
from threading import Lock
from typing import Any, Generic, TypeVar

from django.conf import settings

from jobs.machine import usable_cores
from jobs.memory import collect_rarely, reuse_freed_memory
from jobs.orphans import ctrl_c_blocked, end_with_parent

# Each process takes memory, and each episode under way a connection to the database.
MOST_PROCESSES = 32
CORES = min(usable_cores(), MOST_PROCESSES)
# Starting the processes takes about as long as this many small calls.
WORTH_STARTING = 20
NICENESS = 5
T = TypeVar("T")
U = TypeVar("U")
_calls = Counter[object]()
_starting = Lock()


def on_any_core(function: Callable[[T], U], argument: T) -> U:
    """Calls the function, in another process once that pays. Its module must not need Django."""
    return Call(function, argument).result()


class Call(Generic[T, U]):
    """As `on_any_core`, without waiting for another process. A call in this one raises at once."""

    def __init__(self, function: Callable[[T], U], argument: T) -> None:
        self._function, self._argument = function, argument
        _calls[kind := getattr(function, "func", function)] += 1
        has_started = _processes.cache_info().currsize
        if settings.KEEPSET_PROCESSES and (has_started or _calls[kind] > WORTH_STARTING):
            self._future = _submit(function, argument)
        else:
            self._future = Future()
            self._future.set_result(function(argument))

    def done(self) -> bool:
        return self._future.done()

    def result(self) -> U:
        """Raises `BrokenProcessPool` only if this very call ends the process that makes it."""
        try:
            return self._future.result()
        except BrokenProcessPool:
            # A process that dies fails every call under way, so this one is repeated alone.
            with _new_pool(1) as alone:
                return _submit_to(alone, self._function, self._argument).result()


def call_each(function: Callable[..., U], arguments: list[tuple[Any, ...]]) -> list[U]:
    """Makes one call out of several that are too quick to be worth handing over one by one."""
    return [function(*one) for one in arguments]


def expect(calls: int, module: str) -> None:
    """Starts the processes that this many calls will need, and has them import a module."""
    if settings.KEEPSET_PROCESSES and calls > WORTH_STARTING:
        for _ in range(min(CORES, calls // WORTH_STARTING)):
            _submit(_load, module)


def _submit(function: Callable[[T], U], argument: T) -> Future[U]:
    with _starting:
        try:
            return _submit_to(_processes(), function, argument)
        except BrokenProcessPool:
            _processes.cache_clear()
            return _submit_to(_processes(), function, argument)


def _submit_to(pool: ProcessPoolExecutor, function: Callable[[T], U], argument: T) -> Future[U]:
    with ctrl_c_blocked():
        return pool.submit(function, argument)


@cache
def _processes() -> ProcessPoolExecutor:
    return _new_pool(CORES)


def _new_pool(size: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(size, get_context("spawn"), _set_up_process)


def _set_up_process() -> None:
    end_with_parent()
    # The process that hands out their work, and serves experts, should not wait for a core.
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    reuse_freed_memory()
    collect_rarely()


def _load(module: str) -> None:
    import_module(module)
    gc.freeze()
