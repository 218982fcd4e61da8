"""The share of episodes that no expert sees, the first labels and the release included.

    python -m bench.release_savings [--runs 200]

One simulated panel answers on 86% of episodes, drops 2% of the good ones, and never learns. A fifth
of episodes are bad, and they arrive 300 at a time. The largest delivery gets half as many runs.
"""

import argparse
from itertools import product

import numpy as np

from bench.release_worlds import LIMITS, deliver, judge, qualify_and_decide
from contests.statistics.qualifying import shortfall

SIZES = (300, 1500, 9000)
KEEPS_BAD = (0, 0.01, 0.025, 0.06)
DROPS_GOOD = 0.02


def decided(size, keeps_bad, seed):
    rng = np.random.default_rng([size, seed])
    delivery = deliver(rng, size, {"slip": 0.2})
    qualify_and_decide(delivery, judge(rng, delivery.experts.truth, keeps_bad, DROPS_GOOD))
    return delivery


def seated_regardless(size, keeps_bad, seed):
    """The same panel, put to work on both sides as soon as a first round could be held."""
    rng = np.random.default_rng([size, seed])
    delivery = deliver(rng, size, {"slip": 0.2})
    answers = judge(rng, delivery.experts.truth, keeps_bad, DROPS_GOOD)
    first = 0
    while first < size and shortfall(delivery.experts.said.values(), ["slip"]):
        delivery.send([first])
        first += 1
    delivery.panel_verdicts[first:] = np.where(answers == "abstain", "", answers)[first:]
    delivery.send(list(filter(delivery.needs_experts, range(first, size))))
    return delivery


def released(delivery):
    """The share spared, the trips to experts, and the labels that were expected and used."""
    steps = list(delivery.release(LIMITS))
    used = steps[-1].labels - steps[0].labels
    return delivery.stands.mean(), len(steps) - 1, steps[0].forecast.labels, used


def describe(rows):
    spared, trips, expected, used = np.array(rows, float).T
    ratios = np.quantile(used[expected > 0] / expected[expected > 0], [0.1, 0.5, 0.9])
    return (
        f"spared {spared.mean():5.1%} ± {spared.std() / len(rows) ** 0.5:.1%}, "
        f"steps {trips.mean():.1f} (most {trips.max():.0f}), labels {used.mean():5.0f}, "
        f"used / first estimate {ratios[1]:.2f} ({ratios[0]:.2f} to {ratios[2]:.2f})"
    )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--runs", type=int, default=200)
    runs = parser.parse_args().runs
    for keeps_bad, size in product(KEEPS_BAD, SIZES):
        rows, kept, regardless = [], [], []
        for seed in range(runs if size < SIZES[-1] else runs // 2):
            delivery = decided(size, keeps_bad, seed)
            kept.append("keep" in delivery.panel_verdicts)
            rows.append(released(delivery))
            regardless.append(released(seated_regardless(size, keeps_bad, seed))[0])
        print(
            f"keeps {keeps_bad:4.1%} of bad, {size:5,} episodes: {describe(rows)}; Keep side "
            f"seated in {np.mean(kept):.0%}; spared if seated regardless {np.mean(regardless):.1%}",
            flush=True,
        )


if __name__ == "__main__":
    main()
