"""A round's candidates side by side. Everything here comes from ranking gold."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from math import comb

from contests.answers import RoundAnswers
from contests.models import Candidate, Round, Seat
from contests.queries import outside_builders
from contests.statistics.frontier import Estimate, frontier
from contests.statistics.overlap import missed
from contests.statistics.planner import Plan
from contests.statistics.pools import Answer, Example, stratify
from contests.statistics.scorecards import Scorecard
from contests.statistics.selection import order_sets
from reviews.models import Gold, Pool

MOST_COMPARED = 20
# The chart is drawn as the page opens, so in a large field it tries only the smaller panels.
MOST_SETS = 25_000
CEILING_MULTIPLES = (0.1, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 2, 2.5, 3, 3.5, 4)


@dataclass(frozen=True)
class Row:
    entry: Candidate
    card: Scorecard
    seated: bool

    @property
    def order(self) -> tuple[bool, bool, float, int]:
        """Abstaining or dropping everything lets nothing through, and must not top the table."""
        card, drops = self.card, self.card.false_drops
        idle = 2 * card.abstentions > card.examples or 2 * drops.misses > drops.n
        worst = max((rate.upper for rate in card.false_accepts.values() if rate.n), default=1)
        return bool(self.entry.failed_bars), idle, worst, drops.misses + card.abstentions


@dataclass(frozen=True)
class Shared:
    """The episodes that a candidate and this other one both got wrong."""

    other: Row
    count: int
    share: float


class Leaderboard:
    def __init__(self, contest: Round, loaded: Iterable[Gold] = ()) -> None:
        self.contest, self.answered = contest, RoundAnswers(contest, light=True, loaded=loaded)

    @cached_property
    def rows(self) -> list[Row]:
        seats = Seat.objects.filter(panel__round=self.contest)
        seated = set(seats.values_list("version", flat=True))
        rows = (
            Row(entry, Scorecard.model_validate(entry.scorecard), entry.version_id in seated)
            for entry in self.answered.candidates
        )
        return sorted(rows, key=lambda row: row.order)

    @cached_property
    def scale(self) -> float:
        """Where the intervals' axis ends. One hopeless candidate must not squash the rest."""
        return min(1.0, 6 * self.answered.terms.false_accept)

    @cached_property
    def examples(self) -> list[Example]:
        return self.answered.examples(Pool.RANKING)

    @cached_property
    def answers(self) -> dict[str, list[Answer]]:
        return {
            entry.version.digest: self.answered.answers_of(entry, Pool.RANKING)
            for entry in self.answered.candidates
        }

    def missed_by(self, entry: Candidate, *, drops: bool) -> set[int]:
        return missed(self.examples, self.answers[entry.version.digest], drops=drops)

    def overlap(self, *, drops: bool) -> list[tuple[Row, list[Shared]]]:
        found = [(row, self.missed_by(row.entry, drops=drops)) for row in self.rows[:MOST_COMPARED]]

        def shared(mine: set[int], other: Row, theirs: set[int]) -> Shared:
            return Shared(other, len(mine & theirs), len(mine & theirs) / (len(mine) or 1))

        return [(row, [shared(mine, *other) for other in found]) for row, mine in found]

    @cached_property
    def seats_tried(self) -> int:
        field, most = len(self.answered.admitted), self.contest.seats
        return next((k - 1 for k in range(2, most + 1) if comb(field, k) > MOST_SETS), most)

    def estimates(self, plan: Plan | None) -> list[Estimate]:
        """`plan` sizes a sealed pool that is not frozen yet. Only sizes are read from either."""
        terms = replace(self.answered.terms, seats=self.seats_tried)
        tested = stratify(self.answered.examples(Pool.SEALED), terms)
        n_sealed = {stratum: len(positions) for stratum, positions in tested.items()}
        if plan:
            n_sealed |= {need.name: need.have for need in (*plan.classes, plan.gold_keeps)}
        versions = [entry.version for entry in self.answered.admitted]
        answers = {version.digest: self.answers[version.digest] for version in versions}
        builders = outside_builders(versions, self.contest)
        limit = self.contest.seats_per_builder
        sets = order_sets(
            self.examples, answers, (), terms, builders=builders, seats_per_builder=limit
        )
        ceilings = [c for times in CEILING_MULTIPLES if (c := times * terms.false_accept) < 1]
        return frontier(self.examples, answers, sets, n_sealed, terms, ceilings)
