"""How much would be automated under other false-accept ceilings, estimated from ranking gold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from contests.statistics.pools import Example, Terms
from contests.statistics.selection import Answers, Members, promise
from contests.statistics.walks import Counts, Pool, Walk


@dataclass(frozen=True)
class Estimate:
    """Shares of ranking gold that the best panel rightly keeps or drops under one ceiling."""

    ceiling: float
    # Each quorum weighted by its chance of passing on sealed gold, as a round ranks panels.
    expected: float
    # Taking the rates seen for the true ones, which flatters the best of many panels.
    at_face_value: float


def frontier(
    ranking: Sequence[Example],
    answers: Answers,
    sets: Sequence[Members],
    n_sealed: Mapping[str, int],
    terms: Terms,
    ceilings: Sequence[float],
) -> list[Estimate]:
    if not ranking or not sets:
        return []
    pool, position = Pool(ranking, answers, terms), {name: i for i, name in enumerate(answers)}
    walks = [
        pool.walk(np.array([[position[name] for name in members] for members in of_a_size]))
        for _, of_a_size in groupby(sorted(sets, key=len), len)
    ]

    def estimate(under: Terms) -> Estimate:
        expected = max(
            (promise(keep, pool, n_sealed, under) + promise(drop, pool, n_sealed, under)).max()
            for keep, drop in walks
        )
        seen = max(
            (_within(keep, pool, under) + _within(drop, pool, under)).max() for keep, drop in walks
        )
        return Estimate(
            under.false_accept, float(expected) / len(ranking), int(seen) / len(ranking)
        )

    return [estimate(replace(terms, false_accept=ceiling)) for ceiling in ceilings]


def _within(side: Walk, pool: Pool, terms: Terms) -> Counts:
    """Each panel's correct automation at its lowest quorum whose rates are within the ceilings."""
    within = np.full(side.correct.shape, bool(side.misses))
    for stratum, misses in side.misses.items():
        n = len(pool.strata[stratum])
        within &= (n > 0) & (misses <= round(n * terms.ceiling(stratum), 9))
    return np.asarray((side.correct * within).max(axis=0))
