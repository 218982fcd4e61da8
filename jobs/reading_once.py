"""Answering a question once for a page, or for a group of writes, that asks it many times."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")
Answers = ContextVar[dict[object, Any] | None]
_of_page: Answers = ContextVar("of_page", default=None)
_of_group: Answers = ContextVar("of_group", default=None)


@contextmanager
def reading_once() -> Iterator[None]:
    """For a view that changes nothing. No answer outlives it."""
    with _remembering(_of_page), _remembering(_of_group):
        yield


def reading_once_for_group() -> AbstractContextManager[None]:
    """For writes that share a brief transaction."""
    return _remembering(_of_group)


def forget_groups_answers() -> None:
    """Call it on taking a lock, since what was read before may have changed during the wait."""
    if answers := _of_group.get():
        answers.clear()


def read_once(read: Callable[P, R]) -> Callable[P, R]:
    """Within `reading_once`, equal arguments share one answer, which nobody may change."""
    return _remembered(read, _of_page)


def read_once_per_group(read: Callable[P, R]) -> Callable[P, R]:
    """As `read_once`, and in a group too. No task's `Write` may change what it reads."""
    return _remembered(read, _of_group)


@contextmanager
def _remembering(scope: Answers) -> Iterator[None]:
    token = scope.set({})
    try:
        yield
    finally:
        scope.reset(token)


def _remembered(read: Callable[P, R], scope: Answers) -> Callable[P, R]:
    @wraps(read)
    def answer(*arguments: P.args, **named: P.kwargs) -> R:
        if (answers := scope.get()) is None:
            return read(*arguments, **named)
        if (key := (read, arguments, *named.items())) not in answers:
            answers[key] = read(*arguments, **named)
        found: R = answers[key]
        return found

    return answer
