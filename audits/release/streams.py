"""From what experts said of a delivery to its streams of evidence. It is pure."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import fsum
from typing import Any

from contests.statistics.consensus import KEEP
from records.release_bound import Reading, Stream


@dataclass(frozen=True)
class Limits:
    """What a release must prove. They are fixed when it begins."""

    classes: tuple[str, ...]
    false_accept: float
    false_drop: float
    risk: float
    # The critical share of what was kept, if the rubric limits it.
    release_limit: float | None = None


@dataclass(frozen=True, slots=True)
class Member:
    """An episode of a delivery that no longer rests on the panel's word, or never did."""

    # The verdict that the votes reached. Empty if it was never an automatic decision.
    panel_verdict: str
    clock: float
    # The level at which it went to experts. If its clock is later, it left by another door.
    left_at: float
    # People's word on it. None if there is none to be had.
    verdict: str | None
    # None if people's word does not tell, as with a Reject that gives no reason.
    classes: frozenset[str] | None

    @property
    def is_reached(self) -> bool:
        return self.clock <= self.left_at

    @property
    def failures(self) -> frozenset[str] | None:
        """Its critical classes, if they are known. What people keep is in none."""
        return frozenset() if self.verdict == KEEP else self.classes

    @property
    def time(self) -> float:
        return min(self.clock, self.left_at)


@dataclass(frozen=True)
class Standing:
    """How many of a delivery's automatic decisions no expert has been asked about."""

    kept: int
    dropped: int

    @property
    def total(self) -> int:
        return self.kept + self.dropped


def read(limits: Limits, level: float, members: Sequence[Member], standing: Standing) -> Reading:
    """The evidence at a level whose labels are all in."""
    # What people keep is in no class, and is most of a delivery.
    others = [one for one in members if one.verdict != KEEP]
    streams = [_failures(name, limits, others, standing) for name in limits.classes]
    streams.append(_good(limits, members, standing))
    if limits.release_limit:
        streams.append(_kept(limits.release_limit, limits, members, standing))
    return Reading(level=level, streams=tuple(streams))


def _failures(name: str, limits: Limits, members: Sequence[Member], standing: Standing) -> Stream:
    ours = [one for one in members if name in (one.classes or ())]
    unknown = [one for one in members if one.classes is None and one.panel_verdict == KEEP]
    return Stream(
        kind="failure",
        name=name,
        ceiling=limits.false_accept,
        risk=limits.risk / len(limits.classes),
        judged=len(ours),
        unreached=standing.kept,
        **_counted(ours, unknown, is_wrong=lambda one: one.panel_verdict == KEEP),
    )


def _good(limits: Limits, members: Sequence[Member], standing: Standing) -> Stream:
    ours = [one for one in members if one.verdict == KEEP]
    unknown = [one for one in members if not one.verdict and one.panel_verdict not in ("", KEEP)]
    return Stream(
        kind="good",
        ceiling=limits.false_drop,
        risk=limits.risk,
        judged=len(ours),
        unreached=standing.dropped,
        **_counted(ours, unknown, is_wrong=lambda one: one.panel_verdict != KEEP),
    )


def _kept(limit: float, limits: Limits, members: Sequence[Member], standing: Standing) -> Stream:
    """Only the panel's Keeps are at stake. One that left with no label counts as right.

    That is its worst term, since a right decision's time only lowers the evidence.
    """
    kept = [one for one in members if one.panel_verdict == KEEP]
    unknown = [one for one in kept if one.failures is None and one.is_reached]
    known = [one for one in kept if one.failures is not None or not one.is_reached]
    return Stream(
        kind="kept",
        ceiling=limit,
        risk=limits.risk,
        judged=sum(one.verdict == KEEP for one in members),
        unreached=standing.kept,
        **_counted(known, unknown, is_wrong=lambda one: bool(one.failures)),
    )


def _counted(
    known: Sequence[Member], unknown: Sequence[Member], *, is_wrong: Callable[[Member], bool]
) -> dict[str, Any]:
    automatic = [one for one in known if one.panel_verdict]
    wrong = [one for one in automatic if is_wrong(one)]
    right = [one for one in automatic if not is_wrong(one)]
    return {
        "wrong": sum(one.is_reached for one in wrong),
        "right": sum(one.is_reached for one in right),
        "wrong_time": fsum(one.time for one in wrong),
        "right_time": fsum(one.time for one in right),
        "unknown": tuple(sorted(one.clock for one in unknown if one.is_reached)),
    }
