"""How often a round breaks its ceilings, and how much it automates, on simulated evaluators.

    python -m bench.simulated_rounds [--rounds 1000] [--spread 0.3] [--only WORD]

Every round draws new evaluators and new gold. An evaluator errs when a standard normal falls below
its threshold; part of that normal is shared by all evaluators, and part by its family. The seated
panel's true rates are integrated from this model, not sampled.
"""

import argparse
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from contests.offline.rounds import hold
from contests.statistics.consensus import Quorums
from contests.statistics.pools import Answer, Example, Terms

CANDIDATES, FAMILIES, GOLD_EACH, GOOD_SHARE = 20, 5, 240, 0.7
FALSE_ACCEPT, FALSE_DROP, RISK = 0.05, 0.10, 0.05
FAMILY = np.arange(CANDIDATES) % FAMILIES
NAMES = [f"e{i:02d}" for i in range(CANDIDATES)]
ANSWERS = np.array([Answer("keep"), Answer("reject"), Answer("abstain")])
KEEP, REJECT, ABSTAIN = range(3)
NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(60)
WEIGHTS = WEIGHTS / WEIGHTS.sum()


@dataclass(frozen=True)
class World:
    classes: int = 1
    seats: int = 3
    miss: float = 0.15
    false_drop: float = 0.08
    abstain: float = 0.02
    shared: float = 0.25
    family: float = 0.45
    spread: float = 0.0

    @property
    def own(self):
        return 1 - self.shared - self.family

    def thresholds(self, rng):
        """Indexed [stratum, candidate]; stratum 0 is good episodes. Mean rates are as stated."""
        centres = ndtri([self.false_drop, *[self.miss] * self.classes]) * np.hypot(1, self.spread)
        return rng.normal(centres[:, None], self.spread, (len(centres), CANDIDATES))

    def votes(self, thresholds, rng):
        """Indexed [candidate, episode], with GOLD_EACH episodes of each stratum in turn."""
        n = GOLD_EACH * len(thresholds)
        noise = (
            self.shared**0.5 * rng.normal(size=n)
            + self.family**0.5 * rng.normal(size=(FAMILIES, n))[FAMILY]
            + self.own**0.5 * rng.normal(size=(CANDIDATES, n))
        )
        wrong = noise < thresholds.T.repeat(GOLD_EACH, axis=1)
        votes = np.where(wrong == (np.arange(n) < GOLD_EACH), REJECT, KEEP)
        return np.where(rng.random(votes.shape) < self.abstain, ABSTAIN, votes)

    def chance(self, thresholds, members, quorum, wrong):
        """That at least `quorum` members vote wrongly, or rightly, on an episode of one stratum."""
        if quorum is None:
            return 0.0
        # The count's generating function, at enough roots of unity to recover its distribution.
        roots = np.exp(2j * np.pi * np.fft.fftfreq(len(members) + 1))[:, None, None]
        common = self.shared**0.5 * NODES[:, None] + self.family**0.5 * NODES
        families = {}
        for member in members:
            errs = ndtr((thresholds[member] - common) / self.own**0.5)
            p = (1 - self.abstain) * (errs if wrong else 1 - errs)
            families[FAMILY[member]] = families.get(FAMILY[member], 1) * (1 - p + p * roots)
        generating = np.prod([each @ WEIGHTS for each in families.values()], axis=0) @ WEIGHTS
        return np.fft.fft(generating).real[quorum:].sum() / len(roots)

    def truth(self, thresholds, members, quorums):
        """Whether each ceiling is broken, and the share of all episodes that is decided."""
        good, *bad = thresholds
        accepts = [self.chance(each, members, quorums.keep, wrong=True) for each in bad]
        caught = [self.chance(each, members, quorums.drop, wrong=False) for each in bad]
        drops = self.chance(good, members, quorums.drop, wrong=True)
        keeps = self.chance(good, members, quorums.keep, wrong=False)
        decided = GOOD_SHARE * (keeps + drops) + (1 - GOOD_SHARE) * np.mean(np.add(accepts, caught))
        return max(accepts) > FALSE_ACCEPT, drops > FALSE_DROP, decided


def certified(world, votes, seed):
    classes = tuple(f"class{i}" for i in range(world.classes))
    kinds = [("keep", frozenset()), *(("reject", frozenset({name})) for name in classes)]
    gold = {str(i): Example(*kinds[i // GOLD_EACH], str(i), str(i)) for i in range(votes.shape[1])}
    verdicts = {
        name: dict(zip(gold, ANSWERS[row], strict=True))
        for name, row in zip(NAMES, votes, strict=True)
    }
    terms = Terms(classes, FALSE_ACCEPT, FALSE_DROP, RISK, world.seats, "pool")
    if certificate := hold(gold, verdicts, terms, seed=seed).certificate:
        return [NAMES.index(name) for name in certificate.members], certificate.quorums
    return [], Quorums(None, None)


def most_accurate(world, votes, seed):
    right = votes == np.where(np.arange(votes.shape[1]) < GOLD_EACH, KEEP, REJECT)
    majority = world.seats // 2 + 1
    return np.argsort(-right.sum(axis=1), kind="stable")[: world.seats], Quorums(majority, majority)


def simulate(world, method, rounds):
    """A row for each round, as `World.truth` gives it."""
    results = []
    for seed in range(rounds):
        rng = np.random.default_rng(seed)
        thresholds = world.thresholds(rng)
        results.append(world.truth(thresholds, *method(world, world.votes(thresholds, rng), seed)))
    return np.array(results)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--rounds", type=int, default=1000)
    parser.add_argument("--spread", type=float, default=0.3, help="of thresholds, in probits")
    parser.add_argument("--only", default="", help="run the worlds whose names contain this")
    options = parser.parse_args()
    above = {"miss": 0.051, "false_drop": 0.102, "abstain": 0}
    worlds = {
        "one class": World(spread=options.spread),
        "three classes": World(classes=3, spread=options.spread),
        "just above": World(**above),
        "just above, independent, one seat": World(**above, shared=0, family=0, seats=1),
    }
    for name, world in worlds.items():
        for method in (most_accurate, certified) if options.only in name else ():
            results = simulate(world, method, options.rounds)
            accepts, drops, automated = results.mean(axis=0)
            error = results[:, 2].std() / options.rounds**0.5
            print(
                f"{name}, {method.__name__}: false-accept ceiling broken {accepts:.1%}, "
                f"false-drop ceiling broken {drops:.1%}, automated {automated:.1%} ± {error:.1%}",
                flush=True,
            )


if __name__ == "__main__":
    main()
