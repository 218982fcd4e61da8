"""The one rule that turns votes into verdicts.

It is written over sets of episodes, a bit each, so that a round can put all its gold before many
panels at once. A live episode is a set of one.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

KEEP, REWORK, REJECT = VERDICTS = ("keep", "rework", "reject")
ABSTAIN, ERROR = "abstain", "error"

Bits = NDArray[np.uint64]


@dataclass(frozen=True)
class Quorums:
    """The votes needed to keep and to drop, each a majority of seats. None leaves it to experts."""

    keep: int | None
    drop: int | None

    def __post_init__(self) -> None:
        if any(quorum is not None and quorum < 1 for quorum in (self.keep, self.drop)):
            raise ValueError("A quorum is at least one vote.")


def tally(ballots: Iterable[Bits]) -> list[Bits]:
    """Count ballots, each holding one seat's episodes for each of VERDICTS along its first axis.

    Item i of the result holds the episodes on which each verdict got more than i votes.
    """
    more_than: list[Bits] = []
    for ballot in ballots:
        promoted = [ballot, *(episodes & ballot for episodes in more_than)]
        more_than = [*map(np.bitwise_or, more_than, promoted), promoted[-1]]
    return more_than


def decide(more_than: Sequence[Bits], quorums: Quorums) -> dict[str, Bits]:
    """The episodes that get each verdict. A verdict whose quorum is out of reach is left out."""
    needed = {KEEP: quorums.keep, REWORK: quorums.drop, REJECT: quorums.drop}
    return {
        verdict: more_than[quorum - 1][VERDICTS.index(verdict)]
        for verdict, quorum in needed.items()
        if quorum is not None and quorum <= len(more_than)
    }


def consensus(votes: Iterable[str], quorums: Quorums) -> str | None:
    """One live episode's verdict, or None to escalate. Abstentions and errors are not votes."""
    ballots = (np.array([vote == verdict for verdict in VERDICTS], np.uint64) for vote in votes)
    reached = [verdict for verdict, bit in decide(tally(ballots), quorums).items() if bit]
    return reached[0] if len(reached) == 1 else None
