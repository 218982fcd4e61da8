"""Rounds on real judges' verdicts, scored on episodes that the round never saw.

    python -m bench.real_judges FOLDER [--splits 200]

FOLDER holds gold.csv and verdicts.csv, as `keepset certify` reads them. Each split gives a round
70% of the episodes, in pool scope with both ceilings at 10%. A baseline seats the three
evaluators that are most accurate on the same 70%, and needs all three to agree.
"""

import argparse
import random
from collections import defaultdict
from pathlib import Path

import numpy as np

from contests.offline import files
from contests.offline.rounds import ABSENT, hold
from contests.statistics.consensus import KEEP, REJECT, REWORK, Quorums
from contests.statistics.pools import Terms
from rubrics.files import load

CEILING, GOLD_SHARE = 0.10, 0.7


class Judges:
    def __init__(self, folder):
        self.read = files.read(
            folder / "gold.csv", folder / "verdicts.csv", load("default"), infer=True
        )
        self.episodes = sorted(self.read.gold)
        gold = [self.read.gold[name] for name in self.episodes]
        self.truth = np.array([example.verdict for example in gold])
        self.classes = [np.array([c in each.strata for each in gold]) for c in self.read.classes]
        self.votes = {
            name: np.array([given.get(episode, ABSENT).verdict for episode in self.episodes])
            for name, given in sorted(self.read.verdicts.items())
        }

    def certified(self, seen, seed):
        gold = {self.episodes[i]: self.read.gold[self.episodes[i]] for i in np.flatnonzero(seen)}
        terms = Terms(self.read.classes, CEILING, CEILING, delta=0.05, seats=3, scope="pool")
        won = hold(gold, self.read.verdicts, terms, seed=seed).certificate
        return (won.members, won.quorums) if won else ((), Quorums(None, None))

    def best_three_by_accuracy(self, seen, seed):
        return self.best_three([seen])

    def best_three_by_balanced_accuracy(self, seen, seed):
        return self.best_three([seen & (self.truth == KEEP), seen & (self.truth != KEEP)])

    def best_three(self, parts):
        def accuracy(name):
            return sum((self.votes[name] == self.truth)[part].mean() for part in parts)

        return sorted(self.votes, key=accuracy, reverse=True)[:3], Quorums(3, 3)

    def rates(self, members, quorums, among):
        """The worst class's false accepts, the false drops, and the share decided."""

        def reached(verdict, quorum):
            votes = sum((self.votes[name] == verdict for name in members), np.zeros(len(among)))
            return votes >= (quorum or np.inf)

        kept = reached(KEEP, quorums.keep)
        dropped = reached(REJECT, quorums.drop) | reached(REWORK, quorums.drop)
        return (
            max(kept[among & found].mean() for found in self.classes),
            dropped[among & (self.truth == KEEP)].mean(),
            (kept | dropped)[among].mean(),
        )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--splits", type=int, default=200)
    options = parser.parse_args()
    judges = Judges(options.folder)
    n = len(judges.episodes)
    results = defaultdict(list)
    for seed in range(options.splits):
        seen = np.isin(range(n), random.Random(seed).sample(range(n), round(GOLD_SHARE * n)))
        for method in (
            judges.best_three_by_balanced_accuracy,
            judges.best_three_by_accuracy,
            judges.certified,
        ):
            panel = method(seen, seed)
            unseen, batch = (judges.rates(*panel, among) for among in (~seen, np.ones(n, bool)))
            results[method.__name__].append([*unseen, batch[0] > CEILING, batch[1] > CEILING])
    for name, rows in results.items():
        accepts, drops, automated, accepts_broken, drops_broken = np.mean(rows, axis=0)
        error = np.std(rows, axis=0)[2] / len(rows) ** 0.5
        print(
            f"{name}: on the rest, accepts {accepts:.1%} of the worst class, drops {drops:.1%} of "
            f"Keeps, automates {automated:.1%} ± {error:.1%}; over the batch, false-accept ceiling "
            f"broken {accepts_broken:.1%}, false-drop ceiling broken {drops_broken:.1%}"
        )


if __name__ == "__main__":
    main()
