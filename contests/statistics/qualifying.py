"""Qualifying: seating a panel on an estimate from held-back gold. It claims nothing."""

from collections import Counter, defaultdict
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
    Bits,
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
# A seated side is given up when luck would explain its misses less often than this.
DOUBT = 0.01
POOLED = "(all classes)"
PANELS_AT_ONCE = 512
WORD = 64
# So that noise in the last digits cannot settle a tie differently on another machine.
DECIMALS = 7

Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]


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


@dataclass(frozen=True)
class Seated:
    """The panel that is serving when a round is held, or the successors of its members."""

    members: tuple[str, ...]
    quorums: Quorums


def shortfall(labels: Iterable[Label], classes: Sequence[str]) -> dict[str, int]:
    """How many more examples qualifying waits for, by stratum. Empty when there are enough.

    Of the classes it names the commonest, since the others are pooled with that one.
    """
    counts = Counter(name for label in labels for name in label.strata)
    needed = (*sorted(classes, key=lambda name: -counts[name])[:1], GOLD_KEEPS)
    return {name: LEAST_EXAMPLES - counts[name] for name in needed if counts[name] < LEAST_EXAMPLES}


def is_due(labels_then: int, labels_now: int, *, batch_has_passed: bool) -> bool:
    """Whether gold has grown enough since the last round: by half, or by a batch."""
    return labels_now > labels_then and (batch_has_passed or labels_now >= GROWTH * labels_then)


def qualify(
    labels: Sequence[Label],
    votes: Mapping[str, Sequence[str]],
    terms: Terms,
    *,
    builders: Mapping[str, str] = {},
    seats_per_builder: int = 1,
    seated: Seated | None = None,
) -> Qualified | None:
    """The set and quorums with the most correct automation whose estimates are within bounds.

    `votes` has each candidate's verdict on each label. Ties go to the seated set, then to the
    smaller one, and then to the higher quorum. None if no panel automates anything.

    A panel's own work thins the gold, and one audit's weight would soon put a flawless panel out
    of bounds. So the seated set holds a side until gold refutes it. What it could add, experts
    have been deciding in full, so there its half miss has the weight 1.
    """
    if not (votes and labels):
        return None
    names = sorted(votes)
    gold = _Gold(labels, np.array([votes[name] for name in names]), terms)
    owners = [builders.get(name) for name in names]
    best, most, is_seated = None, 0.0, False
    if seated and set(seated.members) <= set(names):
        members = np.array(sorted(map(names.index, seated.members)))
        correct, quorums = gold.walk(members[None], held=seated.quorums)
        if correct[0]:
            best, most, is_seated = (members, quorums[:, 0]), correct[0], True
    for panels in member_sets(owners, gold.may_join, terms.seats, seats_per_builder):
        for first in range(0, len(panels), PANELS_AT_ONCE):
            some = panels[first : first + PANELS_AT_ONCE]
            correct, quorums = gold.walk(some)
            at = int(correct.argmax())
            if correct[at] > most:
                best, most, is_seated = (some[at], quorums[:, at]), correct[at], False
    if best is None:
        return None
    members, (keep, drop) = best
    chosen = Quorums(int(keep) or None, int(drop) or None)
    estimates = gold.estimates(members, chosen, is_seated=is_seated)
    return Qualified(
        members=tuple(names[i] for i in members),
        quorums=chosen,
        false_drops=estimates.pop(GOLD_KEEPS, None),
        false_accepts=estimates,
        automation=most / gold.total,
        p0={names[i]: gold.own_bounds(i, terms.delta / len(names)) for i in members},
    )


class _Gold:
    """Weighted labels, and the candidates' ballots on them as bitsets.

    Each word of a bitset holds labels that are alike, so weighing episodes is counting bits.
    """

    def __init__(self, labels: Sequence[Label], votes: NDArray[np.str_], terms: Terms) -> None:
        self.terms = terms
        words, places = _words(labels)
        self.sizes = (places >= 0).sum(axis=1)
        self.weights = np.array([label.weight for label in words], float)
        self.total = float(self.weights @ self.sizes)
        self.good = np.array([label.verdict == KEEP for label in words])
        self.strata = {
            name: np.array([name in label.strata for label in words])
            for name in (*terms.classes, GOLD_KEEPS)
        }
        classes = {name: self.strata[name] for name in terms.classes}
        ready = {n: among for n, among in classes.items() if self.sizes @ among >= LEAST_EXAMPLES}
        self.short = [among for name, among in classes.items() if name not in ready]
        if self.short:
            pooled = POOLED if len(classes) > 1 else terms.classes[0]
            ready[pooled] = np.logical_or.reduce(list(classes.values()))
        # The strata that each side is estimated on: the Keep side's, then the drop side's.
        self.tested = (ready, {GOLD_KEEPS: self.strata[GOLD_KEEPS]})

        def bits(answer: str) -> Bits:
            given = (votes == answer).take(places, axis=1) & (places >= 0)
            return np.packbits(given, axis=2).view(np.uint64)[..., 0]

        said = {answer: bits(answer) for answer in (*VERDICTS, ABSTAIN)}
        failed = bits(ERROR)
        # A failed call is the worst answer.
        self.ballots = np.stack([said[v] | failed * (self.good != (v == KEEP)) for v in VERDICTS])
        self.may_join = np.sum([given.any(axis=1) for given in said.values()], axis=0) > 1

    def walk(
        self, panels: NDArray[np.intp], held: Quorums | None = None
    ) -> tuple[Floats, NDArray[np.intp]]:
        """Each panel's correct automation, and its Keep and drop quorums, 0 for a side left off."""
        size = panels.shape[1]
        counted = tally(self.ballots.take(seat, axis=1) for seat in panels.T)
        correct, quorums = np.zeros((2, len(panels))), np.zeros((2, len(panels)), np.intp)
        for quorum in range(size, size // 2, -1):
            for side, decided in enumerate(_decided(counted, quorum)):
                right = (decided @ (self.weights * (self.good != side))).round(DECIMALS)
                passes = self._is_within(decided, side, is_seated=bool(held))
                if held and quorum == (held.keep, held.drop)[side]:
                    passes |= not self._is_refuted(decided[0], side)
                passes &= right > correct[side]
                correct[side, passes], quorums[side, passes] = right[passes], quorum
        return correct.sum(axis=0).round(DECIMALS), quorums

    def estimates(
        self, members: NDArray[np.intp], quorums: Quorums, *, is_seated: bool
    ) -> dict[str, Estimate]:
        counted = tally(self.ballots.take(seat, axis=1) for seat in members)
        found = {}
        for side, quorum in enumerate((quorums.keep, quorums.drop)):
            if quorum:
                decided = _decided(counted, quorum)[side]
                for name, among in self.tested[side].items():
                    found[name] = Estimate(
                        misses=int(decided @ among),
                        n=int(self.sizes @ among),
                        rate=float(self._estimate(decided, among, is_seated=is_seated)),
                    )
        return found

    def own_bounds(self, candidate: int, level: float) -> dict[str, float]:
        """Upper bounds on one candidate's miss rates, at each stratum's effective size."""
        keep, drop = _decided([self.ballots[:, candidate]], 1)
        missed, bounds = np.where(self.good, drop, keep), {}
        for name, among in self.strata.items():
            if missed @ among == self.sizes @ among:
                bounds[name] = 1.0
            else:
                x, n = self._effective(missed, among)
                bounds[name] = float(beta.isf(level, x + 1, n - x))
        return bounds

    def _is_within(self, decided: Floats, side: int, *, is_seated: bool) -> Flags:
        """Which panels may have this side on. With no class to estimate, none may keep."""
        ceiling = (self.terms.false_accept, self.terms.false_drop)[side]
        most = MARGIN * ceiling + 10**-DECIMALS
        within = np.full(len(decided), bool(self.tested[side]))
        for among in self.tested[side].values():
            within &= self._estimate(decided, among, is_seated=is_seated) <= most
        # Pooling makes up for a class having few examples, and not for those being missed.
        for among in () if side else self.short:
            within &= decided @ (self.weights * among) <= most * self.sizes @ (self.weights * among)
        return within

    def _is_refuted(self, decided: Floats, side: int) -> bool:
        """Whether gold shows one panel's side to be over its ceiling, beyond bad luck."""
        ceiling = (self.terms.false_accept, self.terms.false_drop)[side]
        for among in (*self.tested[side].values(), *(() if side else self.short)):
            x, n = self._effective(decided, among)
            if x and beta.cdf(ceiling, x, n - x + 1) < DOUBT:
                return True
        return False

    def _effective(self, missed: Floats, among: Flags) -> tuple[float, float]:
        """The misses and the size of an unweighted sample that would tell as much as these."""
        weights = self.weights * among / self._unit(among)
        return float(missed @ weights), float(self.sizes @ weights)

    def _estimate(self, decided: Floats, among: Flags, *, is_seated: bool) -> Floats:
        """The weighted share of these labels that is decided, with half a typical miss added."""
        weights, unit = self.weights * among, 1 if is_seated else self._unit(among)
        return np.asarray((decided @ weights + unit / 2) / (self.sizes @ weights + unit))

    def _unit(self, among: Flags) -> float:
        weights = self.weights * among
        return float(self.sizes @ weights**2 / (self.sizes @ weights)) if among.any() else 1


def _words(labels: Sequence[Label]) -> tuple[list[Label], NDArray[np.intp]]:
    """The label that each word stands for, and the positions of its bits, -1 for one unused."""
    alike = defaultdict(list)
    for position, label in enumerate(labels):
        alike[label].append(position)
    words, places = [], []
    for label in sorted(alike, key=lambda one: (one.verdict, sorted(one.classes), one.weight)):
        padded = alike[label] + [-1] * (-len(alike[label]) % WORD)
        words += [label] * (len(padded) // WORD)
        places += padded
    return words, np.array(places).reshape(-1, WORD)


def _decided(counted: Sequence[Bits], quorum: int) -> list[Floats]:
    """How many episodes of each word a quorum keeps, and how many it drops."""
    decided = decide(counted, Quorums(quorum, quorum))
    sides = (decided[KEEP], decided[REWORK] | decided[REJECT])
    return [np.bitwise_count(side).astype(float) for side in sides]
