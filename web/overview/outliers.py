"""Which groups fail for a reason more often than chance explains."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

Counts = NDArray[np.int64]
# The chance that anything at all is called out, where all groups fail alike.
RISK = 0.01
# With enough episodes any difference is significant, though nobody would act on it.
LEAST_RATIO = 1.5
MOST_PER_REASON = 5


@dataclass(frozen=True)
class Outlier:
    dimension: str
    group: int
    rest_failed: int
    rest: int
    log_p: float


def outliers(
    groups: Mapping[str, Counts], episodes: Counts, failed: Counts, *, comparisons: int
) -> Iterator[Outlier]:
    """Fisher's exact test of each group against the rest, with Bonferroni's correction.

    Each array has an entry for each kind of episode: its group, how many there are, and how many
    of those failed. Once a group is called out its episodes are set aside, or a bad pipeline
    version would also convict every session, rig and operator that happened to use it.
    """
    for _ in range(MOST_PER_REASON):
        strongest = (_strongest(name, codes, episodes, failed) for name, codes in groups.items())
        # Of groups with the very same episodes, the earlier dimension is named.
        found = min(filter(None, strongest), key=lambda one: one.log_p, default=None)
        if found is None or found.log_p > np.log(RISK / comparisons):
            return
        yield found
        others = groups[found.dimension] != found.group
        episodes, failed = episodes * others, failed * others


def by_group(codes: Counts, counts: Counts) -> Counts:
    return np.bincount(codes, counts).astype(np.int64)


def _strongest(dimension: str, codes: Counts, episodes: Counts, failed: Counts) -> Outlier | None:
    n, x = by_group(codes, episodes), by_group(codes, failed)
    total, all_failed = int(n.sum()), int(x.sum())
    rest, rest_failed = total - n, all_failed - x
    above = np.flatnonzero((x > 0) & (rest > 0) & (x * rest >= LEAST_RATIO * rest_failed * n))
    if not above.size:
        return None
    # The exact tail is slow. It is at least its first term, and here a small multiple of that.
    likeliest = above[
        np.argsort(scipy.stats.hypergeom.logpmf(x[above], total, all_failed, n[above]))[:3]
    ]
    log_p = scipy.stats.hypergeom.logsf(x[likeliest] - 1, total, all_failed, n[likeliest])
    group = int(likeliest[log_p.argmin()])
    return Outlier(dimension, group, int(rest_failed[group]), int(rest[group]), float(log_p.min()))
