"""What caption audits add up to. A caption that no audit flagged is unverified, never correct."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import repeat
from typing import Generic, Literal, TypeVar

from rubrics.answers import Answer

K = TypeVar("K")
Aspect = Literal["scene", "objects", "action"]
ASPECTS: tuple[Aspect, ...] = ("scene", "objects", "action")


@dataclass(frozen=True)
class EpisodeDefects(Generic[K]):
    key: K
    captions: int
    flagged: int
    by_aspect: dict[Aspect, int]

    @property
    def rate(self) -> float:
        return self.flagged / self.captions


@dataclass(frozen=True)
class Agreement:
    """On one aspect, how many captions were called wrong by whom."""

    both: int
    audit_only: int
    expert_only: int
    neither: int

    @property
    def captions(self) -> int:
        return self.both + self.audit_only + self.expert_only + self.neither

    @property
    def precision(self) -> float | None:
        flagged = self.both + self.audit_only
        return self.both / flagged if flagged else None

    @property
    def recall(self) -> float | None:
        wrong = self.both + self.expert_only
        return self.both / wrong if wrong else None


def defect_rates(audits: Mapping[K, tuple[int, Answer]]) -> list[EpisodeDefects[K]]:
    """Each episode's defects, worst first, from its caption count (unless 0) and its audit."""
    found = []
    for key, (captions, audit) in audits.items():
        wrong = {aspect: _wrong(audit, aspect, captions) for aspect in ASPECTS}
        flagged = {caption for positions in wrong.values() for caption in positions}
        if captions:
            by_aspect = {aspect: len(positions) for aspect, positions in wrong.items()}
            found.append(EpisodeDefects(key, captions, len(flagged), by_aspect))
    return sorted(found, key=lambda one: (-one.rate, -one.flagged))


def agreement(
    pairs: Iterable[tuple[int, Answer, Answer]], weights: Iterable[int] | None = None
) -> dict[Aspect, Agreement]:
    """Takes each episode's caption count, the audit's answer and the expert's.

    A weight is the number of episodes that its pair stands for.

    Only captions on which the expert gave a verdict count. The workstation gives one for each,
    but a label file gives none, and its silence does not make a caption right.
    """
    tally: Counter[tuple[Aspect, bool, bool]] = Counter()
    for (captions, audit, expert), weight in zip(pairs, weights or repeat(1), strict=False):
        judged = {span.caption for span in expert.spans if span.caption < captions}
        for aspect in ASPECTS:
            flagged, wrong = _wrong(audit, aspect, captions), _wrong(expert, aspect, captions)
            for caption in judged:
                tally[aspect, caption in flagged, caption in wrong] += weight
    return {
        aspect: Agreement(
            both=tally[aspect, True, True],
            audit_only=tally[aspect, True, False],
            expert_only=tally[aspect, False, True],
            neither=tally[aspect, False, False],
        )
        for aspect in ASPECTS
    }


def _wrong(answer: Answer, aspect: Aspect, captions: int) -> set[int]:
    return {s.caption for s in answer.spans if s.caption < captions and not getattr(s, aspect)}
