"""Checks the lines of a large bundle on several cores, with the outcome of doing so in turn."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager, suppress
from typing import TypeVar

from jobs.machine import usable_cores
from records.errors import Invalid

# Less than this is checked in the time that the processes take to start.
WORTH_STARTING_BYTES = 16 * 2**20
CHUNK_BYTES = 2**19
# This process reads for them all, and cannot keep more of them busy.
MOST_PROCESSES = 8
CHUNKS_AHEAD = 3

T = TypeVar("T")
# What an error calls a line, and the line.
NamedLine = tuple[str, bytes]
# The results up to the first line that fails, and its fault.
Outcome = tuple[list[T], Invalid | None]


def check_each(
    check: Callable[[NamedLine], T], lines: Iterable[NamedLine], *, size: int
) -> Generator[T, None, None]:
    """As `map`, for lines of this many bytes in all. A fault is raised only in its line's turn."""
    processes = min(usable_cores(), MOST_PROCESSES)
    if size < WORTH_STARTING_BYTES or processes == 1:
        yield from map(check, lines)
        return
    sent: deque[tuple[list[NamedLine], Future[Outcome[T]] | None]] = deque()
    room = CHUNKS_AHEAD * processes * CHUNK_BYTES
    with _pool(processes) as pool:
        for chunk in _chunks(lines):
            sent.append((chunk, _send(pool, check, chunk)))
            room -= _size(chunk)
            while room < 0:
                room += _size(sent[0][0])
                yield from _results(check, *sent.popleft())
        while sent:
            yield from _results(check, *sent.popleft())


@contextmanager
def _pool(processes: int) -> Iterator[Executor | None]:
    """None where the system has no semaphores to share, as in some sandboxes."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    from jobs.orphans import end_with_parent

    pool = None
    with suppress(OSError, NotImplementedError):
        pool = ProcessPoolExecutor(processes, get_context("spawn"), end_with_parent)
    try:
        yield pool
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)


def _send(
    pool: Executor | None, check: Callable[[NamedLine], T], chunk: list[NamedLine]
) -> Future[Outcome[T]] | None:
    from jobs.orphans import ctrl_c_blocked

    with suppress(BrokenExecutor, OSError), ctrl_c_blocked():
        return pool.submit(_check_chunk, check, chunk) if pool else None
    return None


def _results(
    check: Callable[[NamedLine], T], chunk: list[NamedLine], future: Future[Outcome[T]] | None
) -> Iterator[T]:
    """If another process could not start, or was killed, its lines are checked in this one."""
    outcome = None
    with suppress(BrokenExecutor):
        outcome = future.result() if future else None
    results, fault = outcome or _check_chunk(check, chunk)
    yield from results
    if fault:
        raise fault


def _check_chunk(check: Callable[[NamedLine], T], chunk: list[NamedLine]) -> Outcome[T]:
    results = []
    for line in chunk:
        try:
            results.append(check(line))
        except Invalid as fault:
            return results, fault
    return results, None


def _chunks(lines: Iterable[NamedLine]) -> Iterator[list[NamedLine]]:
    chunk, size = [], 0
    for line in lines:
        chunk.append(line)
        if (size := size + len(line[1])) >= CHUNK_BYTES:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _size(chunk: list[NamedLine]) -> int:
    return sum(len(line) for _, line in chunk)
