"""Generated deliveries whose truth is known, for the benchmarks of the release."""

from dataclasses import dataclass

import numpy as np

from audits.backtest.delivery import Delivery
from audits.backtest.simulation import Simulation
from audits.release.streams import Limits
from batches.clocks import level_of
from contests.statistics.pools import Terms
from contests.statistics.qualifying import Label

ALPHA, BETA, RISK, FRESH_RATE, BATCH = 0.05, 0.10, 0.05, 0.05, 300
LIMITS = Limits((), ALPHA, BETA, RISK)
TERMS = Terms((), ALPHA, BETA, RISK, seats=3, scope="pool")
GOOD = "good"


@dataclass
class KnownExperts:
    """They are always right. `truth` has each episode's class, or GOOD."""

    truth: np.ndarray
    classes: tuple[str, ...]

    def __post_init__(self):
        self.said = {}
        self.labels = {name: Label("reject", frozenset({name})) for name in self.classes}
        self.labels[GOOD] = Label("keep", frozenset())

    def ask(self, episodes):
        self.said |= {episode: self.labels[self.truth[episode]] for episode in episodes}


def deliver(rng, size, shares, kind=Delivery):
    """Episodes that nobody has judged yet. `shares` has each class's share of them."""
    names = np.array([*shares, GOOD], object)
    truth = rng.choice(names, size, p=[*shares.values(), 1 - sum(shares.values())])
    return kind(
        KnownExperts(truth, tuple(shares)), rng.exponential(size=size), level_of(FRESH_RATE)
    )


def judge(rng, truth, keeps_bad, drops_good, decides=0.86):
    """A panel's answers. Each rate is one number, or one for every episode."""
    chance, good = rng.random(len(truth)), truth == GOOD
    wrong = chance < np.where(good, drops_good, keeps_bad)
    silent = ~wrong & (chance >= decides)
    return np.where(silent, "abstain", np.where(good == wrong, "reject", "keep"))


def qualify_and_decide(delivery, answers):
    simulation = Simulation(delivery, {"panel": answers}, TERMS)
    for first in range(0, len(answers), BATCH):
        simulation.work_through(range(len(answers))[first : first + BATCH])
