"""Qualifying: seating a panel on an estimate from held-back gold. It claims nothing."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.stats import beta

from contests.statistics.certificates import Estimate, Qualified
from contests.statistics.consensus import (
    ABSTAIN,
    ERROR,
    KEEP,
    REJECT,
    REWORK,
    VERDICTS,
    Quorums,
    decide,
    tally,
)
from contests.statistics.pools import GOLD_KEEPS, Terms
from contests.statistics.selection import member_sets

LEAST_EXAMPLES = 20
# Of each ceiling, since the set that looks best has also been lucky.
MARGIN = 0.9
GROWTH = 1.5
POOLED = "(all classes)"
PANELS_AT_ONCE = 256

Flags = NDArray[np.bool_]


@dataclass(frozen=True, slots=True)
class Label:
    """One piece of held-back gold."""

    verdict: str
    classes: frozenset[str]
    # One over the chance that experts would see its episode.
    weight: float = 1

    @property
    def strata(self) -> frozenset[str]:
        return frozenset({GOLD_KEEPS}) if self.verdict == KEEP else self.classes


def shortfall(labels: Iterable[Label], classes: Sequence[str]) -> dict[str, int]:
    """How many more examples qualifying waits for, by stratum. Empty when there are enough.

    Of the classes it names the commonest, since the others are pooled with that one.
    """
    counts = Counter(name for label in labels for name in label.strata)
    needed = (max(classes, key=counts.__getitem__), GOLD_KEEPS)
    return {name: LEAST_EXAMPLES - counts[name] for name in needed if counts[name] < LEAST_EXAMPLES}


def is_due(labels_then: int, labels_now: int, *, batch_has_passed: bool) -> bool:
    """Whether gold has grown enough since the last round: by half, or by a batch."""
    return labels_now >= GROWTH * labels_then or (batch_has_passed and labels_now > labels_then)


def qualify(
    labels: Sequence[Label],
    votes: Mapping[str, Sequence[str]],
    terms: Terms,
    *,
    builders: Mapping[str, str] = {},
    seats_per_builder: int = 1,
) -> Qualified | None:
    """The set and quorums with the most correct automation whose estimates are within bounds.

    `votes` has each candidate's verdict on each label. Ties go to the smaller set, and then to
    the higher quorum. None if no panel automates anything.
    """
    if not (votes and labels):
        return None
    names = sorted(votes)
    gold = _Gold(labels, np.array([votes[name] for name in names]), terms)
    owners = [builders.get(name) for name in names]
    best, most = None, 0.0
    for panels in member_sets(owners, gold.may_join, terms.seats, seats_per_builder):
        for first in range(0, len(panels), PANELS_AT_ONCE):
            some = panels[first : first + PANELS_AT_ONCE]
            correct, quorums = gold.walk(some)
            at = int(correct.argmax())
            if correct[at] > most * (1 + 1e-9):
                best, most = (some[at], quorums[:, at]), correct[at]
    if best is None:
        return None
    members, (keep, drop) = best
    chosen = Quorums(int(keep) or None, int(drop) or None)
    estimates = gold.estimates(members, chosen)
    return Qualified(
        members=tuple(names[i] for i in members),
        quorums=chosen,
        false_drops=estimates.pop(GOLD_KEEPS, None),
        false_accepts=estimates,
        automation=most / gold.weights.sum(),
        p0={names[i]: gold.own_bounds(i, terms.delta / len(names)) for i in members},
    )


class _Gold:
    """Weighted labels, and the candidates' ballots on them as bitsets."""

    def __init__(self, labels: Sequence[Label], votes: NDArray[np.str_], terms: Terms) -> None:
        self.terms = terms
        self.weights = np.array([label.weight for label in labels], float)
        self.good = np.array([label.verdict == KEEP for label in labels])
        self.strata = {
            name: np.array([name in label.strata for label in labels])
            for name in (*terms.classes, GOLD_KEEPS)
        }
        self.tested = self._tested()
        failed = votes == ERROR
        # A failed call is the worst answer.
        self.votes = np.stack(
            [(votes == said) | (failed & (self.good != (said == KEEP))) for said in VERDICTS]
        )
        self.ballots = _packed(self.votes)
        answers = sum((votes == said).any(axis=1).astype(int) for said in (*VERDICTS, ABSTAIN))
        self.may_join = np.asarray(answers) > 1

    def walk(self, panels: NDArray[np.intp]) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
        """Each panel's correct automation, and its Keep and drop quorums, 0 for a side that is off."""
        size = panels.shape[1]
        counted = tally(self.ballots.take(seat, axis=1) for seat in panels.T)
        correct, quorums = np.zeros((2, len(panels))), np.zeros((2, len(panels)), np.intp)
        for quorum in range(size, size // 2, -1):
            for side, episodes in enumerate(self._decided(counted, Quorums(quorum, quorum))):
                right, rates = self._weigh(episodes, keeps=not side)
                passes = right > correct[side]
                for name, rate in rates.items():
                    passes &= rate <= MARGIN * self.terms.ceiling(name)
                correct[side, passes], quorums[side, passes] = right[passes], quorum
        return correct.sum(axis=0), quorums

    def estimates(self, members: NDArray[np.intp], quorums: Quorums) -> dict[str, Estimate]:
        counted = tally(self.ballots.take([seat], axis=1) for seat in members)
        sides = self._decided(counted, Quorums(quorums.keep or 1, quorums.drop or 1))
        found = {}
        for keeps, quorum, episodes in zip(
            (True, False), (quorums.keep, quorums.drop), sides, strict=True
        ):
            for name, rate in self._weigh(episodes, keeps=keeps)[1].items() if quorum else ():
                among = self.tested[name]
                found[name] = Estimate(misses=episodes[0, among].sum(), n=among.sum(), rate=rate[0])
        return found

    def own_bounds(self, candidate: int, level: float) -> dict[str, float]:
        """Upper bounds on one candidate's miss rates, at each stratum's effective size."""
        keep, rework, reject = self.votes[:, candidate]
        missed, bounds = np.where(self.good, rework | reject, keep), {}
        for name, among in self.strata.items():
            weights = self.weights[among]
            if missed[among].all():
                bounds[name] = 1.0
            else:
                n = weights.sum() ** 2 / (weights**2).sum()
                x = n * np.average(missed[among], weights=weights)
                bounds[name] = float(beta.isf(level, x + 1, n - x))
        return bounds

    def _tested(self) -> dict[str, Flags]:
        """The strata that are estimated. A class that is short is pooled with the others."""
        classes = {name: self.strata[name] for name in self.terms.classes}
        ready = {name: among for name, among in classes.items() if among.sum() >= LEAST_EXAMPLES}
        if len(classes) == 1:
            ready = classes
        elif len(ready) < len(classes):
            ready[POOLED] = np.logical_or.reduce(list(classes.values()))
        return ready | {GOLD_KEEPS: self.strata[GOLD_KEEPS]}

    def _decided(self, counted: Sequence[NDArray[np.uint64]], quorums: Quorums) -> list[Flags]:
        decided = decide(counted, quorums)
        sides = (decided[KEEP], decided[REWORK] | decided[REJECT])
        count = len(self.weights)
        return [np.unpackbits(one.view(np.uint8), axis=1, count=count).view(bool) for one in sides]

    def _weigh(
        self, episodes: Flags, *, keeps: bool
    ) -> tuple[NDArray[np.float64], dict[str, NDArray[np.float64]]]:
        """The weight that a side decides rightly, and its estimated miss rates, for each panel."""
        tested = {name: one for name, one in self.tested.items() if (name != GOLD_KEEPS) == keeps}
        columns = np.stack([self.good == keeps, *tested.values()]) * self.weights
        right, *missed = columns @ episodes.T
        rates = {}
        for name, misses, weights in zip(tested, missed, columns[1:], strict=True):
            total = weights.sum()
            unit = (weights**2).sum() / total if total else 1
            rates[name] = (misses + unit / 2) / (total + unit)
        return right, rates


def _packed(flags: Flags) -> NDArray[np.uint64]:
    padded = np.pad(flags, [(0, 0), (0, 0), (0, -flags.shape[2] % 64)])
    return np.packbits(padded, axis=2).view(np.uint64)
