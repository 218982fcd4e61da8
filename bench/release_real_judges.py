"""Backtests on real judges' verdicts, scored against the labels that experts were spared.

    python -m bench.release_real_judges FOLDER [--seeds 20]

FOLDER holds gold.csv and verdicts.csv. Episodes arrive 250 at a time, ordered by the part of their
name after the first hyphen, so that the data drifts. Both ceilings are 10%.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from audits.backtest.experts import FileExperts
from audits.backtest.runs import Settings, run, votes_on
from contests.offline.files import gold_in, read_verdicts
from contests.statistics.pools import GOLD_KEEPS, Terms
from reviews.labels import LabelFile
from rubrics.files import load

CEILING = 0.1
TERMS = Terms((), CEILING, CEILING, delta=0.05, seats=3, scope="pool")


class Judges:
    def __init__(self, folder):
        file = LabelFile.read(folder / "gold.csv", None)
        names = sorted(file.rows, key=lambda name: name.partition("-")[2])
        self.file, self.rubric = (
            replace(file, rows={n: file.rows[n] for n in names}),
            load("default"),
        )
        self.votes = votes_on(names, read_verdicts(folder / "verdicts.csv", file))
        self.gold, self.classes = gold_in(file, self.rubric, infer=True, one_class=False)

    def backtest(self, seed):
        experts = FileExperts(self.file, self.rubric, infer=True, one_class=False)
        return run(experts, self.votes, Settings(TERMS, 0.05, None, batch_size=250, seed=seed))

    def worst_rate(self, decisions):
        """The highest share of any class that was kept, or of good episodes that was dropped."""
        return max(
            np.mean(
                [
                    (one.verdict == "keep") != (stratum == GOLD_KEEPS)
                    for one in decisions
                    if stratum in self.gold[one.episode].strata
                ]
            )
            for stratum in (*self.classes, GOLD_KEEPS)
        )


def measure(judges, seeds):
    rows = []
    for seed in seeds:
        outcome = judges.backtest(seed)
        size, first, last = len(outcome.decisions), outcome.steps[0], outcome.steps[-1]
        rows.append(
            [
                outcome.spared / size,
                1 - first.labels / size,
                judges.worst_rate(outcome.decisions),
                len(outcome.steps) - 1,
                (last.labels - first.labels) / first.forecast.labels,
            ]
        )
    spared, unreleased, worst, trips, ratios = np.array(rows).T
    print(
        f"spared {spared.mean():.1%} ± {spared.std() / len(rows) ** 0.5:.1%} "
        f"({spared.min():.1%} to {spared.max():.1%}), {unreleased.mean():.1%} before the release; "
        f"ceilings broken {(worst > CEILING).sum()} of {len(rows)}, worst rate {worst.max():.1%}; "
        f"steps {trips.mean():.1f}; used / first estimate {np.median(ratios):.2f} "
        f"({np.quantile(ratios, 0.1):.2f} to {np.quantile(ratios, 0.9):.2f})",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=20)
    options = parser.parse_args()
    measure(Judges(options.folder), range(options.seeds))


if __name__ == "__main__":
    main()
