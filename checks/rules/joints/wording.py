"""Turning what is seen in several channels at once into one finding."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from checks.channels import Channel
from checks.findings import Finding, Level, NotAssessed
from checks.measurements import Measurements
from checks.rules.coverage import unseen
from checks.series import Span, runs
from rubrics.check_ids import CheckId

NAMED_CHANNELS = 4
MOST_FINDINGS = 10


@dataclass(frozen=True)
class Sighting:
    channel: Channel
    rows: Span
    size: float
    seen: str
    level: Level = "flag"


def listing(names: Sequence[str]) -> str:
    more = len(names) - NAMED_CHANNELS
    return ", ".join(names[:NAMED_CHANNELS]) + (f" and {more} more" if more > 0 else "")


def intervals(mask: NDArray[np.bool_]) -> list[Span]:
    """The runs of a mask, or one span over them all if they are too many to read."""
    spans = runs(mask)
    return [(spans[0][0], spans[-1][1])] if len(spans) > MOST_FINDINGS else spans


def findings(
    check: CheckId, sightings: Iterable[Sighting], *, expected: str, remedy: str
) -> Iterator[Finding]:
    """Sightings that overlap in a signal are one finding, worded after the largest."""
    by_signal: dict[tuple[int, Level], list[Sighting]] = {}
    for sighting in sorted(sightings, key=lambda each: each.rows):
        by_signal.setdefault((id(sighting.channel.trace), sighting.level), []).append(sighting)
    for alike in by_signal.values():
        groups = _overlapping(alike)
        scattered = len(groups) > MOST_FINDINGS
        for group in [alike] if scattered else groups:
            worst = max(group, key=lambda each: each.size)
            log = worst.channel.log
            others = list(dict.fromkeys(s.channel.name for s in group))
            others.remove(worst.channel.name)
            yield Finding.at(
                log,
                (group[0].rows[0], max(each.rows[1] for each in group)),
                check=check,
                level=worst.level,
                stream=worst.channel.trace.name,
                message=f"Channel {worst.channel.name} {worst.seen}."
                + (f" Also affected: {listing(others)}." if others else "")
                + (f" It is the worst of {len(groups)} such stretches." if scattered else ""),
                expected=expected,
                remedy=remedy,
                value=round(worst.size, 4),
                channels=(worst.channel.name, *others),
            )


def _overlapping(ordered: list[Sighting]) -> list[list[Sighting]]:
    groups: list[list[Sighting]] = []
    reach = -1
    for sighting in ordered:
        if sighting.rows[0] > reach:
            groups.append([])
        groups[-1].append(sighting)
        reach = max(reach, sighting.rows[1])
    return groups


def unassessed(
    check: CheckId, episode: Measurements, *, needs: str, found: bool
) -> Iterator[NotAssessed]:
    """Why a check cannot run: a log is unreadable, or lacks what the check needs."""
    lost = [log for log in episode.logs if log.failure]
    absent = [t for log in episode.logs for t in log.absent if t.role in ("state", "action")]
    if lost:
        yield from unseen(check, lost, kind="log")
    elif not found:
        yield NotAssessed(check=check, why=f"The episode has no {needs}.", applies=bool(absent))
