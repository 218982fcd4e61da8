from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def chunks(items: Iterable[T], size: int = 500) -> Iterator[list[T]]:
    """Few enough at a time for one query's `IN`."""
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk
