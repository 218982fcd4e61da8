"""The time and memory that choosing a panel takes: ordering every set, then testing every set.

    python -m bench.selection_speed [--candidates 50 --seats 3] [--gold 5000]

Each size runs five times in a process of its own, whose peak memory includes Python and SciPy.
"""

import argparse
import resource
import statistics
import subprocess
import sys
import time

import numpy as np

from contests.offline.rounds import deal
from contests.statistics.pools import Answer, Example, Terms
from contests.statistics.selection import certify, order_sets

SIZES = [(50, 3), (30, 5)]
CLASSES = ("slip", "collision", "unfinished")


def answers_to(gold, candidates, rng):
    good = np.array([example.verdict == "keep" for example in gold])
    answers = {}
    for i in range(candidates):
        says = np.where(good == (rng.random(len(gold)) < 0.12), "reject", "keep")
        says = np.where(rng.random(len(gold)) < 0.02, "abstain", says)
        answers[f"e{i}"] = [Answer(verdict) for verdict in says.tolist()]
    return answers


def measure(candidates, seats, size):
    rng = np.random.default_rng(0)
    terms = Terms(CLASSES, 0.05, 0.10, 0.05, seats, "pool")
    kinds = [("keep", frozenset())] * 3 + [("reject", frozenset({name})) for name in CLASSES]
    gold = {str(i): Example(*kinds[i % len(kinds)], str(i), str(i)) for i in range(size)}
    ranking, sealed = (list(pool.values()) for pool in deal(gold, terms, seed=0))
    ranked, held_back = (answers_to(pool, candidates, rng) for pool in (ranking, sealed))

    def once():
        start = time.perf_counter()
        order = order_sets(ranking, ranked, sealed, terms)
        if not certify(order, sealed, held_back, terms):
            sys.exit("Nobody was certified, so part of the work was not timed.")
        return time.perf_counter() - start, len(order)

    times, sets = zip(*(once() for _ in range(5)), strict=True)
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"{candidates} candidates, {seats} seats, {size:,} gold: {sets[0]:,} sets, median "
        f"{statistics.median(times):.2f} s, slowest {max(times):.2f} s, peak {peak_mb:.0f} MB"
    )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--candidates", type=int)
    parser.add_argument("--seats", type=int, default=3)
    parser.add_argument("--gold", type=int, default=5000)
    options = parser.parse_args()
    if options.candidates:
        measure(options.candidates, options.seats, options.gold)
        return
    for candidates, seats in SIZES:
        size = [f"--candidates={candidates}", f"--seats={seats}", f"--gold={options.gold}"]
        subprocess.run([sys.executable, "-m", __spec__.name, *size], check=True)


if __name__ == "__main__":
    main()
