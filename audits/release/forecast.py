"""How far a release's level must still rise, and how far to raise it next. It is pure.

It reads only finished labels, so no error in it can break the bound. It can only waste labels.
"""

from bisect import bisect_left
from dataclasses import dataclass
from math import ceil, exp

import numpy as np

from audits.release.streams import Standing
from batches.clocks import TOP_LEVEL, level_of, share_at
from records.release_bound import Reading, Stream

# Of the labels still expected, so that good luck on the way can end the release sooner.
STEP_SHARE = 0.7
# In labels. Each step is a trip to the experts, and a long one may pass the line by far.
LEAST_STEP, MOST_STEP = 12, 400
# Before any is found, wrong decisions are taken to be at this share of the ceiling.
HOPED_SHARE = 0.2
SHARES: list[float] = np.geomspace(1e-5, 1, 2000).tolist()


@dataclass(frozen=True)
class Forecast:
    # Beyond those of the level that was read.
    labels: int
    next_level: float


def forecast(reading: Reading, standing: Standing) -> Forecast:
    if reading.passes:
        return Forecast(0, reading.level)
    share = max(_share_needed(one, reading, standing) for one in reading.streams)
    step = min(max(STEP_SHARE * share * standing.total, LEAST_STEP), MOST_STEP) / standing.total
    return Forecast(ceil(share * standing.total), min(reading.level + level_of(step), TOP_LEVEL))


def _share_needed(stream: Stream, reading: Reading, standing: Standing) -> float:
    """The share of standing decisions that experts are expected to see before a stream passes."""
    level = reading.level
    if stream.passes(level):
        return 0
    right = _right_left(stream, reading, standing)
    hoped = HOPED_SHARE * stream.ceiling * max(stream.judged + right, 1)
    wrong = (stream.wrong + 0.5) / (share_at(level) * exp(level) + 0.5 / hoped)

    def is_enough(share: float) -> bool:
        rise = level_of(share)
        # The mean clock of those reached on the way.
        time = level + 1 - rise * (1 - share) / share
        later = stream.model_copy(
            update={
                "judged": stream.judged + share * (right + wrong * (stream.kind != "kept")),
                "wrong": stream.wrong + share * wrong,
                "right": stream.right + share * right,
                "wrong_time": stream.wrong_time + share * wrong * time,
                "right_time": stream.right_time + share * right * time,
            }
        )
        return later.passes(level + rise)

    return SHARES[bisect_left(SHARES, True, hi=len(SHARES) - 1, key=is_enough)]


def _right_left(stream: Stream, reading: Reading, standing: Standing) -> float:
    """How many standing decisions are expected to be right, and members of this stream."""
    if stream.kind != "failure":
        return standing.kept
    failures = sum(one.judged for one in reading.streams if one.kind == "failure")
    return standing.dropped * stream.judged / max(failures, 1)
