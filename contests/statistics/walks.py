"""What many panels would do to one pool of gold, at each quorum from unanimity down."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from contests.statistics.consensus import (
    KEEP,
    REJECT,
    REWORK,
    VERDICTS,
    Bits,
    Quorums,
    decide,
    tally,
)
from contests.statistics.pools import GOLD_KEEPS, Answer, Example, Terms, counted_as, stratify

Counts = NDArray[np.intp]

# Small enough that the bitsets being counted stay in the processor's cache.
PANELS_AT_ONCE = 128


@dataclass(frozen=True)
class Walk:
    """One side of some panels. Arrays are indexed [step, panel]; step 0 is unanimity."""

    misses: dict[str, Counts]
    correct: Counts


class Pool:
    """Gold and the candidates' answers to it, as bitsets."""

    def __init__(
        self, examples: Sequence[Example], answers: Mapping[str, Sequence[Answer]], terms: Terms
    ) -> None:
        self._examples = examples
        self._classes = terms.classes
        self.strata = stratify(examples, terms)
        self._tested = {stratum: self._bits(tested) for stratum, tested in self.strata.items()}
        self._good = self._bits(i for i, gold in enumerate(examples) if gold.verdict == KEEP)
        self._ballots = np.stack([self._ballot(given) for given in answers.values()], axis=1)

    def walk(self, panels: Counts) -> tuple[Walk, Walk]:
        """The Keep and drop sides of panels of one size, each a row of positions in `answers`."""
        size = panels.shape[1]
        quorums = range(size, size // 2, -1)
        shape = (len(quorums), len(panels))
        keep, drop = _blank(self._classes, shape), _blank([GOLD_KEEPS], shape)
        for first in range(0, len(panels), PANELS_AT_ONCE):
            some = slice(first, first + PANELS_AT_ONCE)
            votes = tally(self._ballots.take(seat, axis=1) for seat in panels[some].T)
            for step, quorum in enumerate(quorums):
                decided = decide(votes, Quorums(quorum, quorum))
                kept, dropped = decided[KEEP], decided[REWORK] | decided[REJECT]
                for side, episodes, right in (keep, kept, self._good), (drop, dropped, ~self._good):
                    side.correct[step, some] = _count(episodes & right)
                    for stratum, misses in side.misses.items():
                        misses[step, some] = _count(episodes & self._tested[stratum])
        return keep, drop

    def _ballot(self, answers: Sequence[Answer]) -> Bits:
        positions: dict[str, list[int]] = {verdict: [] for verdict in VERDICTS}
        for i, (answer, example) in enumerate(zip(answers, self._examples, strict=True)):
            for verdict in counted_as(answer, example):
                positions[verdict].append(i)
        return np.stack([self._bits(positions[verdict]) for verdict in VERDICTS])

    def _bits(self, positions: Iterable[int]) -> Bits:
        flags = np.zeros(64 * (len(self._examples) // 64 + 1), bool)
        flags[list(positions)] = True
        return np.packbits(flags).view(np.uint64)


def _blank(strata: Iterable[str], shape: tuple[int, int]) -> Walk:
    return Walk({stratum: np.zeros(shape, np.intp) for stratum in strata}, np.zeros(shape, np.intp))


def _count(episodes: Bits) -> Counts:
    counts: Counts = np.bitwise_count(episodes).sum(axis=-1, dtype=np.intp)
    return counts
