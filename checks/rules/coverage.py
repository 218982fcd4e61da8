"""Saying what a check could not look at."""

from collections.abc import Iterator, Sequence

from checks.findings import NotAssessed
from checks.measurements import Stream
from rubrics.check_ids import CheckId


def unseen(check: CheckId, streams: Sequence[Stream], *, kind: str) -> Iterator[NotAssessed]:
    """A `NotAssessed` for each stream that was not read whole, or one if there is no stream."""
    if not streams:
        yield NotAssessed(check=check, why=f"The episode has no {kind}.", applies=False)
    for stream in streams:
        if stream.failure:
            extent = "in full" if stream.count else "at all"
            why = f"The stream {stream.name} cannot be read {extent}."
            yield NotAssessed(check=check, why=why, applies=True)
