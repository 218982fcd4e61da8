"""Is an episode far longer or shorter than the others of its task?"""

import math
from collections.abc import Iterator

from checks.findings import Finding, NotAssessed, Outcome
from checks.relative.reference import FEWEST, Profile, Reference
from rubrics.thresholds import default

# Lengths are compared as logarithms, so that half as long is as odd as twice as long.
LOG_LENGTH = "length_outlier.log_s"
NOTED_RATIO = 1.5
DEVIATIONS = 3.5


def length_outlier(
    profile: Profile, reference: Reference, *, threshold: float = default("length_outlier")
) -> Iterator[Outcome]:
    usual = reference.by_task.get(profile.task, {}).get(LOG_LENGTH)
    if usual is None or LOG_LENGTH not in profile.numbers:
        why = f"It takes {FEWEST} readable episodes of a task to say what length is usual."
        yield NotAssessed(check="length_outlier", why=why, applies=False)
        return
    own = profile.numbers[LOG_LENGTH]
    distance = abs(own - usual.median)
    if distance > DEVIATIONS * usual.spread and distance >= math.log(min(NOTED_RATIO, threshold)):
        ratio = math.exp(own - usual.median)
        yield Finding(
            check="length_outlier",
            level="flag" if distance >= math.log(threshold) else "note",
            message=f"It lasts {math.exp(own):.1f} s, {ratio:.2g} times the usual.",
            expected=f"About {math.exp(usual.median):.1f} s, as {usual.count} of its task do.",
            remedy="Look for a recording that was cut short, left running, or holds two attempts.",
            value=round(ratio, 3),
        )
