"""Many threads and few connections. A thread computes and queries only while it holds one."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from queue import LifoQueue

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper

_thread = threading.local()


class ConnectionPool:
    def __init__(self, count: int) -> None:
        self._all = [connections.create_connection(DEFAULT_DB_ALIAS) for _ in range(count)]
        self._free: LifoQueue[BaseDatabaseWrapper] = LifoQueue()
        for connection in self._all:
            connection.inc_thread_sharing()
            self._free.put(connection)

    @contextmanager
    def taken(self) -> Iterator[None]:
        """Waits for a free connection, and makes it this thread's default one meanwhile."""
        self.take()
        try:
            yield
        finally:
            self.give_back()
            _thread.pool = None

    def take(self) -> None:
        connections[DEFAULT_DB_ALIAS], _thread.pool = self._free.get(), self

    def give_back(self) -> None:
        connection = connections[DEFAULT_DB_ALIAS]
        del connections[DEFAULT_DB_ALIAS]
        try:
            if connection.errors_occurred:
                connection.close()
        finally:
            self._free.put(connection)

    def close(self) -> None:
        for connection in self._all:
            connection.close()


@contextmanager
def waiting() -> Iterator[None]:
    """Frees this thread's connection while it waits on another process, outside any transaction."""
    if (pool := getattr(_thread, "pool", None)) is None:
        yield
        return
    pool.give_back()
    _thread.is_waiting = True
    try:
        yield
    finally:
        _thread.is_waiting = False
        pool.take()


@contextmanager
def briefly() -> Iterator[None]:
    """Takes a connection again, for a few queries in the middle of `waiting`."""
    if not getattr(_thread, "is_waiting", False):
        yield
        return
    _thread.pool.take()
    try:
        yield
    finally:
        _thread.pool.give_back()
