"""Weighted gold, and the miss rates that it suggests for many panels at once."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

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
from contests.statistics.pools import GOLD_KEEPS

WORD = 64

Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
Positions = NDArray[np.intp]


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


class WeightedGold:
    """Labels, and the candidates' ballots on them as bitsets.

    Each word of a bitset holds labels that are alike, so weighing episodes is counting bits. A set
    of episodes is passed around as its count in each word, along the last axis.
    """

    def __init__(self, labels: Sequence[Label], votes: NDArray[np.str_]) -> None:
        self.words, places = _words(labels)
        self.sizes = (places >= 0).sum(axis=1)
        self.weights = np.array([label.weight for label in self.words], float)
        self.good = self.among(GOLD_KEEPS)

        def bits(answer: str) -> Bits:
            given = (votes == answer).take(places, axis=1) & (places >= 0)
            return np.packbits(given, axis=2).view(np.uint64)[..., 0]

        said = {answer: bits(answer) for answer in (*VERDICTS, ABSTAIN)}
        failed = bits(ERROR)
        # A failed call is the worst answer.
        self.ballots = np.stack([said[v] | failed * (self.good != (v == KEEP)) for v in VERDICTS])
        # A candidate with one answer for everything could only lower the quorum for the others.
        self.may_join = np.sum([given.any(axis=1) for given in said.values()], axis=0) > 1

    def among(self, *strata: str) -> Flags:
        """The words whose labels are in any of these strata."""
        return np.array([not label.strata.isdisjoint(strata) for label in self.words])

    def decided(self, panels: Positions) -> dict[int, tuple[Floats, Floats]]:
        """What each panel keeps and what it drops, by quorum, from unanimity down to a majority."""
        counted = tally(self.ballots.take(seat, axis=1) for seat in panels.T)
        found = {}
        for quorum in range(len(counted), len(counted) // 2, -1):
            reached = decide(counted, Quorums(quorum, quorum))
            sides = np.bitwise_count([reached[KEEP], reached[REWORK] | reached[REJECT]])
            kept, dropped = sides.astype(float)
            found[quorum] = (kept, dropped)
        return found

    def unit(self, among: Flags) -> float:
        """The typical weight of these labels: the sum of squares over the sum."""
        weights = self.weights * among
        return float(self.sizes @ weights**2 / (self.sizes @ weights)) if among.any() else 1

    def upper(self, missed: Floats, among: Flags, level: float) -> float:
        """The Clopper-Pearson bound on a miss rate, at the effective number of these labels."""
        if missed @ among == self.sizes @ among:
            return 1
        x, n = self._effective(missed, among)
        return float(scipy.stats.beta.isf(level, x + 1, n - x))

    def lower(self, missed: Floats, among: Flags, level: float) -> float:
        x, n = self._effective(missed, among)
        return float(scipy.stats.beta.ppf(level, x, n - x + 1)) if x else 0

    def _effective(self, missed: Floats, among: Flags) -> tuple[float, float]:
        weights = self.weights * among / self.unit(among)
        return float(missed @ weights), float(self.sizes @ weights)


def _words(labels: Sequence[Label]) -> tuple[list[Label], Positions]:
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
