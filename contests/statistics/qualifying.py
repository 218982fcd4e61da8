"""Qualifying: seating a panel on an estimate from held-back gold. It claims nothing."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from contests.statistics.certificates import Estimate, Qualified
from contests.statistics.consensus import Quorums
from contests.statistics.pools import GOLD_KEEPS, Terms
from contests.statistics.selection import member_sets
from contests.statistics.weighted import Flags, Floats, Positions, WeightedGold
from contests.statistics.weighted import Label as Label

LEAST_EXAMPLES = 20
# Of each ceiling, since the set that looks best has also been lucky.
MARGIN = 0.9
# A seated side is given up when luck would explain its misses less often than this.
DOUBT = 0.01
# About the rise in a release's level that a side costs by missing as much as its ceiling allows.
CAUTION = 1
GROWTH = 1.5
POOLED = "(all classes)"
PANELS_AT_ONCE = 512
# So that noise in the last digits cannot settle a tie differently on another machine.
DECIMALS = 7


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
    """Of the panels whose estimates are within bounds, the one that promises to spare most.

    That is its correct automation, less what its misses would cost in a release. `votes` has each
    candidate's verdict on each label. Ties go to the seated set, then to the smaller one, and then
    to the higher quorum. None if no panel automates anything.
    """
    if not (votes and labels):
        return None
    names = sorted(votes)
    gold = WeightedGold(labels, np.array([votes[name] for name in names]))
    sides = (_Side(gold, terms, keeps=True), _Side(gold, terms, keeps=False))
    incumbent = None
    if seated and set(seated.members) <= set(names):
        incumbent = np.array([sorted(map(names.index, seated.members))])
        for side, quorum, decided in _sides_on(gold, sides, incumbent[0], seated.quorums):
            side.hold(quorum, decided)

    def contenders() -> Iterator[Positions]:
        yield from [] if incumbent is None else [incumbent]
        owners = [builders.get(name) for name in names]
        for panels in member_sets(owners, gold.may_join, terms.seats, seats_per_builder):
            yield from np.split(panels, range(PANELS_AT_ONCE, len(panels), PANELS_AT_ONCE))

    best, most = None, 0.0
    for panels in contenders():
        promise, quorums = _walk(gold, sides, panels, is_seated=panels is incumbent)
        if promise[at := promise.argmax()] > most:
            best, most = (panels[at], quorums[:, at].tolist(), panels is incumbent), promise[at]
    if best is None:
        return None
    members, (keep, drop), is_seated = best
    chosen = Quorums(keep or None, drop or None)
    estimates: dict[str, Estimate] = {}
    correct = 0.0
    for side, _, decided in _sides_on(gold, sides, members, chosen):
        estimates |= side.estimates(decided, is_seated=is_seated)
        correct += float(decided @ side.right)
    return Qualified(
        members=tuple(names[i] for i in members),
        quorums=chosen,
        false_drops=estimates.pop(GOLD_KEEPS, None),
        false_accepts=estimates,
        automation=correct / (gold.sizes @ gold.weights),
        p0={names[i]: _own_bounds(gold, i, terms, terms.delta / len(names)) for i in members},
    )


class _Side:
    """Keeping or dropping, and the strata on which its misses are counted.

    A panel's own work thins the gold, and half a miss at an audit's weight would soon put a
    flawless panel out of bounds. So a seated side stays until gold refutes it. The seated set, and
    any that misses no more, have their half miss weighed as an escalation: experts saw in full
    whatever those would add.
    """

    def __init__(self, gold: WeightedGold, terms: Terms, *, keeps: bool) -> None:
        self.gold = gold
        self.ceiling = terms.false_accept if keeps else terms.false_drop
        self.right = gold.weights * (gold.good == keeps)
        strata = {name: gold.among(name) for name in (terms.classes if keeps else [GOLD_KEEPS])}
        short = [n for n, among in strata.items() if gold.sizes @ among < LEAST_EXAMPLES]
        pooled = short if len(strata) > 1 else []
        self.estimated = {name: among for name, among in strata.items() if name not in pooled}
        self.estimated |= {POOLED: gold.among(*strata)} if pooled else {}
        # Pooling spares a class the half miss, and does not excuse the misses that it shows.
        shown = [strata[name] for name in pooled if strata[name].any()]
        self.strata = [*self.estimated.values(), *shown]
        self.units = np.array([*map(gold.unit, self.estimated.values()), *[0] * len(shown)])
        self.weights = (np.reshape(self.strata, (-1, len(gold.weights))) * gold.weights).T
        self.totals = gold.sizes @ self.weights
        self.held_quorum, self.held_misses = 0, np.full(len(self.strata), -np.inf)

    def hold(self, quorum: int, decided: Floats) -> None:
        """Note what the seated panel decides on this side, unless gold refutes it."""
        if all(self.gold.lower(decided, among, DOUBT) <= self.ceiling for among in self.strata):
            self.held_quorum, self.held_misses = quorum, decided @ self.weights

    def promise(self, decided: Floats, quorum: int, *, is_seated: bool) -> Floats:
        """The weight that each panel would still decide after a release; 0 if out of bounds."""
        # With no critical class there is nothing to estimate, and so nothing may be kept.
        if not self.strata:
            return np.zeros(len(decided))
        rates = self._rates(decided, is_seated=is_seated).max(axis=1)
        within = rates <= MARGIN * self.ceiling + 10**-DECIMALS
        within |= is_seated and quorum == self.held_quorum
        worst = (decided @ self.weights / np.maximum(self.totals, 1)).max(axis=1)
        left = np.exp(-CAUTION * np.minimum(worst / self.ceiling, 1))
        return np.asarray(decided @ self.right * left * within).round(DECIMALS)

    def estimates(self, decided: Floats, *, is_seated: bool) -> dict[str, Estimate]:
        rates = self._rates(decided[None], is_seated=is_seated)[0]
        return {
            name: Estimate(misses=int(decided @ among), n=int(self.gold.sizes @ among), rate=rate)
            for (name, among), rate in zip(self.estimated.items(), rates.tolist(), strict=False)
        }

    def _rates(self, decided: Floats, *, is_seated: bool) -> Floats:
        """Each panel's weighted miss rate in each stratum, with half a miss added."""
        misses = decided @ self.weights
        no_worse: Flags = np.all(misses <= self.held_misses + 10**-DECIMALS, axis=1, keepdims=True)
        units = np.where(no_worse | is_seated, np.minimum(self.units, 1), self.units)
        return np.asarray((misses + units / 2) / (self.totals + units))


def _walk(
    gold: WeightedGold, sides: Sequence[_Side], panels: Positions, *, is_seated: bool
) -> tuple[Floats, Positions]:
    """Each panel's promise, and its Keep and drop quorums, 0 for a side that is off."""
    best, quorums = np.zeros((2, len(panels))), np.zeros((2, len(panels)), np.intp)
    for quorum, decided in gold.decided(panels).items():
        for row, side in enumerate(sides):
            promise = side.promise(decided[row], quorum, is_seated=is_seated)
            better = promise > best[row]
            best[row, better], quorums[row, better] = promise[better], quorum
    return best.sum(axis=0).round(DECIMALS), quorums


def _sides_on(
    gold: WeightedGold, sides: Sequence[_Side], members: Positions, quorums: Quorums
) -> Iterator[tuple[_Side, int, Floats]]:
    """Each side that one panel has, with its quorum and what it decides."""
    decided = gold.decided(members[None])
    for row, quorum in enumerate((quorums.keep, quorums.drop)):
        if quorum and quorum in decided:
            yield sides[row], quorum, decided[quorum][row][0]


def _own_bounds(gold: WeightedGold, candidate: int, terms: Terms, level: float) -> dict[str, float]:
    """Upper bounds on one candidate's miss rates, by stratum."""
    kept, dropped = gold.decided(np.array([[candidate]]))[1]
    missed = np.where(gold.good, dropped[0], kept[0])
    return {n: gold.upper(missed, gold.among(n), level) for n in (*terms.classes, GOLD_KEEPS)}
