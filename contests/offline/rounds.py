"""One round, from dealing the gold to the certificate."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from accounts.draws import draw, uniform
from contests.statistics.certificates import Certificate
from contests.statistics.consensus import ERROR
from contests.statistics.planner import Plan, plan
from contests.statistics.pools import Answer, Example, Terms
from contests.statistics.scorecards import Bars, Scorecard, failed_bars, score
from contests.statistics.selection import MOST_SETS, certify, count_sets, order_sets
from inputs.errors import BadInput
from rubrics.schema import RANKING_SHARE

MOST_CANDIDATES = 1000
LOWEST_RATE = 0.0001

# A missing row could hide a miss, so it proves no more than a call that failed.
ABSENT = Answer(ERROR)
NO_BARS = Bars()


@dataclass(frozen=True)
class Outcome:
    terms: Terms
    seed: int
    drop_only: bool
    ranking: int
    sealed: int
    plan: Plan
    scorecards: dict[str, Scorecard]
    barred: dict[str, list[str]]
    sets_tested: int
    certificate: Certificate | None

    @property
    def opened(self) -> bool:
        return self.sets_tested > 0


def hold(
    gold: Mapping[str, Example],
    verdicts: Mapping[str, Mapping[str, Answer]],
    terms: Terms,
    *,
    seed: int,
    bars: Bars = NO_BARS,
    drop_only: bool = False,
) -> Outcome:
    """`gold` is by episode, and `verdicts` by evaluator and then episode."""
    ensure_feasible(len(verdicts), terms)
    ranking, sealed = deal(gold, terms, seed)
    ranked, held_back = list(ranking.values()), list(sealed.values())
    sizes = plan(held_back, terms, labelled=len(gold))

    answers = _aligned(verdicts, ranking)
    scorecards = {name: score(ranked, given, terms) for name, given in answers.items()}
    barred = {name: why for name, card in scorecards.items() if (why := failed_bars(card, bars))}

    order, certificate = [], None
    if not sizes.gold_keeps.more if drop_only else sizes.enough:
        # With no class to be tested on, the Keep side neither passes nor sways the order.
        tested = replace(terms, classes=()) if drop_only else terms
        entrants = {name: given for name, given in answers.items() if name not in barred}
        order = order_sets(ranked, entrants, held_back, tested)
        certificate = certify(order, held_back, _aligned(verdicts, sealed), tested)
    return Outcome(
        terms=terms,
        seed=seed,
        drop_only=drop_only,
        ranking=len(ranking),
        sealed=len(sealed),
        plan=sizes,
        scorecards=scorecards,
        barred=barred,
        sets_tested=len(order),
        certificate=certificate,
    )


def deal(
    gold: Mapping[str, Example], terms: Terms, seed: int
) -> tuple[dict[str, Example], dict[str, Example]]:
    """The ranking and sealed pools. A place depends on a name alone, and never on a verdict."""
    key = str(seed)
    ranking: dict[str, Example] = {}
    sealed: dict[str, Example] = {}
    for name, example in sorted(gold.items()):
        unit = example.group if terms.scope == "groups" else example.lineage or name
        pool = ranking if uniform(key, "pool", unit) < RANKING_SHARE else sealed
        pool[name] = replace(example, order=draw(key, "tested", name))
    return ranking, sealed


def _aligned(
    verdicts: Mapping[str, Mapping[str, Answer]], pool: Mapping[str, Example]
) -> dict[str, list[Answer]]:
    return {
        name: [verdicts[name].get(episode, ABSENT) for episode in pool] for name in sorted(verdicts)
    }


def ensure_feasible(candidates: int, terms: Terms) -> None:
    if min(terms.false_accept, terms.false_drop, terms.delta) < LOWEST_RATE:
        raise BadInput(f"The ceilings and the risk must be at least {LOWEST_RATE:.2%}.")
    if candidates > MOST_CANDIDATES:
        raise BadInput(
            f"There are {candidates:,} evaluators, and the limit is {MOST_CANDIDATES:,}. "
            "Check that the evaluator column holds one name for each evaluator."
        )
    for seats in range(1, terms.seats + 1):
        if count_sets(candidates, seats) > MOST_SETS:
            raise BadInput(
                f"{candidates:,} evaluators for {terms.seats} seats make more than the limit of "
                f"{MOST_SETS:,} panels. Use --seats {seats - 1}, or enter fewer evaluators."
            )
