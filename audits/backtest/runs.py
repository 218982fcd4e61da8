"""One backtest, from two files to the end of the release."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from accounts.draws import draw, uniform
from audits.backtest.delivery import Delivery, Step
from audits.backtest.experts import FileExperts
from audits.backtest.simulation import Round, Simulation
from audits.release.streams import Limits
from batches.clocks import level_of
from contests.offline.files import Verdicts
from contests.offline.rounds import ABSENT, ensure_feasible
from contests.statistics.pools import Terms
from contests.statistics.qualifying import shortfall


@dataclass(frozen=True)
class Settings:
    # Its classes are not used, since they come from the labels that experts are asked for.
    terms: Terms
    fresh_rate: float
    release_limit: float | None
    batch_size: int
    seed: int


@dataclass(frozen=True)
class Decision:
    episode: str
    verdict: str
    decided_by: str


@dataclass(frozen=True)
class Batch:
    episodes: int
    # Those that experts saw before the release.
    labels: int


@dataclass(frozen=True)
class Outcome:
    settings: Settings
    # The labels of each critical class that experts gave.
    classes: dict[str, int]
    decisions: list[Decision]
    batches: list[Batch]
    rounds: list[Round]
    # Empty if no panel decided anything, so that no release was needed.
    steps: list[Step]
    # What the first round still waited for at the end, by stratum.
    shortfall: dict[str, int]

    @property
    def spared(self) -> int:
        return sum(one.decided_by == "panel" for one in self.decisions)


def votes_on(episodes: Sequence[str], verdicts: Verdicts) -> dict[str, NDArray[np.str_]]:
    return {
        evaluator: np.array([given.get(episode, ABSENT).verdict for episode in episodes])
        for evaluator, given in verdicts.answers.items()
    }


def run(
    experts: FileExperts,
    votes: Mapping[str, NDArray[np.str_]],
    settings: Settings,
    progress: Callable[[list[range]], Iterable[range]] = iter,
) -> Outcome:
    """Batches arrive in the label file's order, and all are released as one delivery."""
    names, terms, key = experts.episodes, settings.terms, str(settings.seed)
    ensure_feasible(len(votes), terms)
    clocks = np.array([level_of(uniform(key, "audit", name)) for name in names])
    delivery = Delivery(experts, clocks, level_of(settings.fresh_rate))
    simulation = Simulation(delivery, votes, terms)
    numbers = range(len(names))
    batches = [numbers[first:][: settings.batch_size] for first in numbers[:: settings.batch_size]]
    for batch in progress(batches):
        simulation.work_through(sorted(batch, key=lambda i: draw(key, "queue", names[i])))
    limits = Limits((), terms.false_accept, terms.false_drop, terms.delta, settings.release_limit)
    steps = list(delivery.release(limits)) if delivery.stands.any() else []
    found = Counter(name for label in experts.said.values() for name in label.classes)
    return Outcome(
        settings=settings,
        classes={name: found[name] for name in experts.classes},
        decisions=[
            Decision(name, experts.said[i].verdict, "expert")
            if i in experts.said
            else Decision(name, delivery.panel_verdicts[i], "panel")
            for i, name in enumerate(names)
        ],
        batches=list(map(Batch, map(len, batches), simulation.labelled)),
        rounds=simulation.rounds,
        steps=steps,
        shortfall=shortfall(experts.said.values(), experts.classes),
    )
