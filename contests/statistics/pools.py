"""What a round is given: gold, answers and terms, and which gold each rate is measured on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from contests.statistics.consensus import ABSTAIN, ERROR, KEEP, REJECT, REWORK, VERDICTS

GOLD_KEEPS = "(gold keeps)"
"""Stands beside the class names for the episodes that experts kept. No class may take this name."""


@dataclass(frozen=True)
class Span:
    reason: str
    start_s: float | None = None
    end_s: float | None = None


@dataclass(frozen=True)
class Example:
    """One gold episode. `order` is a keyed hash; the lowest stands for its group."""

    verdict: str
    classes: frozenset[str]
    group: str
    order: str
    failures: tuple[Span, ...] = ()
    # Shared by all that was made from one recording. Empty if that is not known.
    lineage: str = ""

    def __post_init__(self) -> None:
        if self.verdict not in VERDICTS:
            raise ValueError(f"{self.verdict!r} is not a gold verdict.")

    @property
    def strata(self) -> frozenset[str]:
        """The rates that this counts towards. Keeping what experts kept is no false accept."""
        return frozenset({GOLD_KEEPS}) if self.verdict == KEEP else self.classes


@dataclass(frozen=True)
class Answer:
    verdict: str
    failures: tuple[Span, ...] = ()
    seconds: float | None = None
    cost_usd: float | None = None

    def __post_init__(self) -> None:
        if self.verdict not in (*VERDICTS, ABSTAIN, ERROR):
            raise ValueError(f"{self.verdict!r} is not an evaluator's verdict.")


@dataclass(frozen=True)
class Terms:
    classes: tuple[str, ...]
    false_accept: float
    false_drop: float
    delta: float
    seats: int
    scope: Literal["pool", "groups"]

    def __post_init__(self) -> None:
        if not all(0 < rate < 1 for rate in (self.false_accept, self.false_drop, self.delta)):
            raise ValueError("The ceilings and delta must lie between 0 and 1.")
        if self.seats < 1:
            raise ValueError("A panel needs at least one seat.")
        if self.scope not in ("pool", "groups"):
            raise ValueError(f"The scope is 'pool' or 'groups', not {self.scope!r}.")
        if GOLD_KEEPS in self.classes:
            raise ValueError(f"A class cannot be named {GOLD_KEEPS!r}.")

    def ceiling(self, stratum: str) -> float:
        return self.false_drop if stratum == GOLD_KEEPS else self.false_accept

    def level(self, rank: int) -> float:
        """The share of delta spent on the panel of this rank. The shares sum to less than delta."""
        return self.delta / (rank * (rank + 1))


def stratify(examples: Sequence[Example], terms: Terms) -> dict[str, list[int]]:
    """The positions of the examples tested for each class, and for GOLD_KEEPS."""
    strata = {}
    for stratum in (*terms.classes, GOLD_KEEPS):
        positions = [i for i, example in enumerate(examples) if stratum in example.strata]
        # Parts and versions of one recording fail together, so only one is independent evidence.
        positions.sort(key=lambda i: examples[i].order, reverse=True)
        positions = list({examples[i].lineage or i: i for i in positions}.values())
        if terms.scope == "groups":
            # And so do the episodes of one session.
            positions.sort(key=lambda i: examples[i].order, reverse=True)
            positions = list({examples[i].group: i for i in positions}.values())
        strata[stratum] = sorted(positions)
    return strata


def counted_as(answer: Answer, example: Example) -> tuple[str, ...]:
    """The verdicts that an answer counts towards in a round: a failed call is the worst answer."""
    if answer.verdict == ERROR:
        # Drop votes must be identical, so the worst one is whichever completes a quorum.
        return (REWORK, REJECT) if example.verdict == KEEP else (KEEP,)
    return () if answer.verdict == ABSTAIN else (answer.verdict,)


def count_misses(
    examples: Sequence[Example], answers: Sequence[Answer], positions: Sequence[int]
) -> int:
    """How often one evaluator, alone, keeps what experts dropped or drops what they kept."""
    return sum(
        any(
            (verdict == KEEP) != (examples[i].verdict == KEEP)
            for verdict in counted_as(answers[i], examples[i])
        )
        for i in positions
    )
