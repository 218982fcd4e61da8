"""The time that one qualifying round takes, and one step of a release's arithmetic.

python -m bench.qualifying_speed
"""

import statistics
import time

import numpy as np

from audits.release.forecast import forecast
from audits.release.streams import Limits, Member, Standing, read
from contests.statistics.pools import Terms
from contests.statistics.qualifying import Label, qualify

CLASSES = ("slip", "collision", "unfinished")
KINDS = [("keep", frozenset())] * 3 + [("reject", frozenset({name})) for name in CLASSES]
VERSIONS, LABELS, MEMBERS = 50, 10_000, 100_000


def timed(what, work):
    seconds = []
    for _ in range(5):
        start = time.process_time()
        assert work()
        seconds.append(time.process_time() - start)
    print(f"{what}: median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s")


def main():
    rng = np.random.default_rng(0)
    weights = rng.choice([1, 1, 1, 20, 7.3, 3.1, 1.8], LABELS).tolist()
    labels = [Label(*KINDS[i % len(KINDS)], weight) for i, weight in enumerate(weights)]
    good = np.array([label.verdict == "keep" for label in labels])
    votes = {
        f"e{i}": np.where(good == (rng.random(LABELS) < 0.12), "reject", "keep").tolist()
        for i in range(VERSIONS)
    }
    terms = Terms(CLASSES, 0.05, 0.10, 0.05, 3, "pool")
    timed(f"{VERSIONS} versions on {LABELS:,} labels", lambda: qualify(labels, votes, terms))

    members = [
        Member(str(said), float(clock), 0.5, *KINDS[i % len(KINDS)])
        for i, (said, clock) in enumerate(
            zip(rng.choice(["keep", "reject", ""], MEMBERS), rng.random(MEMBERS), strict=True)
        )
    ]
    limits, standing = Limits(CLASSES, 0.05, 0.10, 0.05, 0.05), Standing(50_000, 50_000)
    timed(
        f"A reading and a forecast on {MEMBERS:,} labels",
        lambda: forecast(read(limits, 0.5, members, standing), standing),
    )


if __name__ == "__main__":
    main()
