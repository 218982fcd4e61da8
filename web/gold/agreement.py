"""How well experts agree, and on which reasons they do not."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rubrics.answers import Answer
from rubrics.schema import Reason, Rubric

# On fewer episodes, a single slip moves kappa by more than 0.1.
FEWEST_PAIRS = 20


@dataclass(frozen=True)
class PairAgreement:
    """Agreement between the first two verdicts on each episode."""

    pairs: int
    same: int
    kappa: float | None

    @property
    def lacking(self) -> int:
        return max(0, FEWEST_PAIRS - self.pairs)


@dataclass(frozen=True)
class Split:
    reason: Reason
    # The reviews in which experts differ on it, and the number in which anyone marked it.
    reviews: list[int]
    marked: int


def pair_agreement(opinions: Sequence[Sequence[Answer]]) -> PairAgreement:
    """Compare first and second verdicts. A third follows a split, so would understate agreement."""
    # It brings pandas, which would slow every start of the server.
    from statsmodels.stats.inter_rater import fleiss_kappa

    pairs = [(first.verdict, second.verdict) for first, second, *_ in opinions]
    same = sum(first == second for first, second in pairs)
    # With one verdict in use, chance explains everything and kappa is 0/0.
    verdicts = sorted({said for pair in set(pairs) for said in pair})
    if len(pairs) < FEWEST_PAIRS or len(verdicts) < 2:
        return PairAgreement(len(pairs), same, None)
    alike = Counter(pairs)
    rows = [[pair.count(verdict) for verdict in verdicts] for pair in alike]
    kappa = float(fleiss_kappa(np.repeat(rows, list(alike.values()), axis=0)))
    return PairAgreement(len(pairs), same, kappa)


def contested(answers: Sequence[Answer]) -> set[str]:
    """The reasons that only some marked, or only some thought harmless.

    Experts who mark the same reasons and give different verdicts differ on what those cost.
    """
    stances = [{(f.reason, _is_harmless(a, f.reason)) for f in a.failures} for a in answers]
    marked = set.union(*stances)
    differing = marked - set.intersection(*stances)
    if not differing and len({answer.verdict for answer in answers}) > 1:
        differing = marked
    return {reason for reason, _ in differing}


def splits(opinions: Mapping[int, Sequence[Answer]], rubric: Rubric) -> list[Split]:
    """From answers by review. The most episodes first, and among equals the greatest share."""
    split_in, marked_in = defaultdict(list), defaultdict(set)
    # Thousands of reviews share a few answers, which are quicker to tell apart than to hash.
    read: dict[tuple[int, ...], tuple[set[str], set[str]]] = {}
    for review, answers in opinions.items():
        if (alike := tuple(map(id, answers))) not in read:
            read[alike] = contested(answers), {name for one in answers for name in one.reasons}
        differing, marked = read[alike]
        for name in differing:
            split_in[name].append(review)
        for name in marked:
            marked_in[name].add(review)
    found = [Split(r, split_in[r.id], len(marked_in[r.id])) for r in rubric.reasons]
    return sorted((s for s in found if s.reviews), key=lambda s: (-len(s.reviews), s.marked))


def _is_harmless(answer: Answer, reason: str) -> bool:
    return all(f.severity == "low" for f in answer.failures if f.reason == reason)
