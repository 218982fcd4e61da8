"""Choosing a panel: ranking gold orders the member sets, then sealed gold tests them once."""

from collections.abc import Iterator, Mapping, Sequence
from math import comb

import numpy as np
from numpy.typing import NDArray

from contests.statistics.bounds import allowed, allowed_at_levels, chances, upper
from contests.statistics.certificates import Bound, Certificate
from contests.statistics.consensus import ERROR, KEEP, Quorums
from contests.statistics.pools import GOLD_KEEPS, Answer, Example, Terms, count_misses, stratify
from contests.statistics.walks import Counts, Pool, Walk

Members = tuple[str, ...]
Answers = Mapping[str, Sequence[Answer]]

# Ranking this many takes seconds.
MOST_SETS = 1_000_000


def count_sets(candidates: int, seats: int) -> int:
    return sum(comb(candidates, size) for size in range(1, seats + 1))


def order_sets(
    ranking: Sequence[Example],
    answers: Answers,
    sealed: Sequence[Example],
    terms: Terms,
    *,
    builders: Mapping[str, str] = {},
    seats_per_builder: int = 1,
) -> list[Members]:
    """Every member set, the most promising first. Of `sealed`, only the class sizes are read.

    Ties go to the smaller set and then by name, so the order of `answers` does not matter.
    `builders` names the outside builder of each candidate that has one. A set in which a builder
    holds more than `seats_per_builder` gets no rank, and so takes no share of delta. Nor does
    a set in which a candidate with one answer for everything has company.
    """
    if seats_per_builder < 1:
        raise ValueError("A builder may hold at least one seat.")
    if not answers:
        return []
    names = sorted(answers)
    pool = Pool(ranking, {name: answers[name] for name in names}, terms)
    n_sealed = {stratum: len(tested) for stratum, tested in stratify(sealed, terms).items()}
    sets: list[Members] = []
    scores = []
    owners = [builders.get(name) for name in names]
    may_join = np.array([not _has_one_answer(answers[name], ranking) for name in names])
    for panels in member_sets(owners, may_join, terms.seats, seats_per_builder):
        sets += zip(*np.array(names, object)[panels.T], strict=True)
        keep, drop = (promise(side, pool, n_sealed, terms) for side in pool.walk(panels))
        scores.append(keep + drop)
    # Rounded, so that noise in the last digits cannot reorder a tie on another machine.
    best_first = np.argsort(-np.concatenate(scores).round(9), kind="stable")
    return [sets[i] for i in best_first.tolist()]


def certify(
    order: Sequence[Members], sealed: Sequence[Example], answers: Answers, terms: Terms
) -> Certificate | None:
    """The certified panel that automates most, the earliest if tied; None if none automates."""
    if not order:
        return None
    candidates = {name: answers[name] for name in sorted(set().union(*order))}
    position = {name: i for i, name in enumerate(candidates)}
    pool = Pool(sealed, candidates, terms)
    sizes = np.array([len(members) for members in order])
    levels = np.array([terms.level(rank) for rank in range(1, len(order) + 1)])
    correct = np.zeros(len(order), np.intp)
    for size in np.unique(sizes):
        places = np.flatnonzero(sizes == size)
        panels = np.array([position[name] for i in places.tolist() for name in order[i]])
        for side in pool.walk(panels.reshape(-1, size)):
            passed = _passed(side, pool, levels[places], terms)
            correct[places] += (side.correct * passed).max(axis=0)

    best = int(correct.argmax())
    if correct[best] == 0:
        return None
    members, level = order[best], terms.level(best + 1)
    keep, drop = pool.walk(np.array([[position[name] for name in members]]))
    keep_quorum, false_accepts = _prove(keep, pool, len(members), level, terms)
    drop_quorum, false_drops = _prove(drop, pool, len(members), level, terms)
    return Certificate(
        members=members,
        quorums=Quorums(keep_quorum, drop_quorum),
        rank=best + 1,
        level=level,
        false_accepts=false_accepts,
        false_drops=false_drops.get(GOLD_KEEPS),
        automation=int(correct[best]) / len(sealed),
        p0={
            # Members are picked on this same gold, so the bound must hold for every candidate.
            name: _own_bounds(sealed, answers[name], pool, terms.delta / len(candidates))
            for name in members
        },
    )


def _has_one_answer(answers: Sequence[Answer], examples: Sequence[Example]) -> bool:
    """Such a vote tells nothing, but could win a seat by lowering the quorum for the others."""
    gold_differs = len({example.verdict == KEEP for example in examples}) > 1
    return gold_differs and len({answer.verdict for answer in answers} - {ERROR}) <= 1


def member_sets(
    builders: Sequence[str | None], may_join: NDArray[np.bool_], seats: int, per_builder: int
) -> Iterator[Counts]:
    """The permitted sets of each size, as rows of positions in lexical order."""
    same_builder = np.array([[a is not None and a == b for b in builders] for a in builders])
    positions = np.arange(len(builders))
    yield positions[:, None]
    panels = positions[may_join, None]
    for _ in range(1, seats):
        held = same_builder[panels].sum(axis=1, dtype=np.uint8)
        rows, joiners = np.nonzero(may_join & (positions > panels[:, -1:]) & (held < per_builder))
        if not len(rows):
            return
        panels = np.column_stack([panels[rows], joiners])
        yield panels


def promise(
    side: Walk, pool: Pool, n_sealed: Mapping[str, int], terms: Terms
) -> NDArray[np.float64]:
    """The correct automation that each step adds, weighted by its chance of passing."""
    passes = np.full(side.correct.shape, float(bool(side.misses)))
    for stratum, misses in side.misses.items():
        m = len(pool.strata[stratum])
        passes *= chances(misses, m, n_sealed[stratum], terms.ceiling(stratum), terms.level(1))
    added: Counts = np.diff(side.correct, axis=0, prepend=0)
    return np.asarray((added * passes).sum(axis=0))


def _passed(side: Walk, pool: Pool, levels: NDArray[np.float64], terms: Terms) -> NDArray[np.bool_]:
    """Which steps pass. Misses only grow along a walk, so no pass follows a failure."""
    # With no critical class there is nothing to test, and untested is not certified.
    passed = np.full(side.correct.shape, bool(side.misses))
    for stratum, misses in side.misses.items():
        n = len(pool.strata[stratum])
        passed &= misses <= allowed_at_levels(n, terms.ceiling(stratum), levels)
    return passed


def _prove(
    side: Walk, pool: Pool, size: int, level: float, terms: Terms
) -> tuple[int | None, dict[str, Bound]]:
    """One panel's lowest passing quorum, and the counts behind it."""
    step = int(_passed(side, pool, np.array([level]), terms).sum()) - 1
    if step < 0:
        return None, {}
    bounds = {}
    for stratum, misses in side.misses.items():
        x, n = int(misses[step, 0]), len(pool.strata[stratum])
        most = allowed(n, terms.ceiling(stratum), level)
        bounds[stratum] = Bound(misses=x, n=n, allowed=most, upper=upper(x, n, level))
    return size - step, bounds


def _own_bounds(
    sealed: Sequence[Example], answers: Sequence[Answer], pool: Pool, level: float
) -> dict[str, float]:
    return {
        stratum: upper(count_misses(sealed, answers, tested), len(tested), level)
        for stratum, tested in pool.strata.items()
    }
