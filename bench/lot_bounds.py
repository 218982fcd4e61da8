"""How often the bound on a lot holds, with fresh audits counted into its spot check.

python -m bench.lot_bounds
"""

from functools import cache

import numpy as np
from scipy.stats import hypergeom

from audits import statistics

LOTS = (50, 200, 500, 2000, 10_000)
SHARES = (0, 0.01, 0.02, 0.04, 0.06, 0.1, 0.2)
LIMIT = FRESH_RATE = 0.05
TRIALS = 10_000
lot_bound = cache(statistics.lot_bound)


def holds(lot: int, critical: int, n: int, x: int) -> bool:
    return x == lot or (critical - x) / (lot - x) <= lot_bound(lot, n, x)


def trial(rng: np.random.Generator, lot: int, critical: int) -> tuple[bool, bool]:
    """Whether the bound holds, and whether it releases the lot."""
    audited_bad, audited_good = rng.binomial([critical, lot - critical], FRESH_RATE).tolist()
    audited = audited_bad + audited_good
    n = max(statistics.sample_size(lot, LIMIT), audited)
    bad, good = critical - audited_bad, lot - critical - audited_good
    x = audited_bad + int(rng.hypergeometric(bad, good, n - audited))
    return holds(lot, critical, n, x), lot_bound(lot, n, x) <= LIMIT


def lowest_coverage(lot: int) -> float:
    """Exactly, over every number of critical episodes, at the planned sample size."""
    n = statistics.sample_size(lot, LIMIT)
    most = [statistics.most_critical(lot, n, x) for x in range(n + 1)]
    # Each x is too few for any total above its D, and likeliest at the first of those.
    wrong = (hypergeom.cdf(x, lot, d + 1, n) for x, d in enumerate(most) if d < lot)
    return 1 - max(wrong, default=0)


def main() -> None:
    rng = np.random.default_rng(0)
    print(f"Bound holds / lot released, in {TRIALS} trials, by the share that is truly critical")
    print(f"{'lot':>6} {'sample':>6} {'exact worst':>11}", *(f"{s:>15.0%}" for s in SHARES))
    for lot in LOTS:
        cells = (
            np.mean([trial(rng, lot, round(share * lot)) for _ in range(TRIALS)], axis=0)
            for share in SHARES
        )
        print(
            f"{lot:6} {statistics.sample_size(lot, LIMIT):6} {lowest_coverage(lot):11.3%}",
            *(f"{held:6.1%} / {released:6.1%}" for held, released in cells),
            flush=True,
        )


if __name__ == "__main__":
    main()
