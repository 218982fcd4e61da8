"""Stretches that begin or end with a sudden step in some quality of the picture."""

import numpy as np

from checks.series import Floats, Span, runs


def raised(level: Floats, least: float, *, around: int) -> list[Span]:
    """The stretches in which `level` stays lifted, from a step up or until a step down.

    A step is a change of at least `least` from one frame to the next. A stretch lasts while the
    level stays nearer to its own side of the step than to the other.
    """
    lifted = np.zeros(len(level), bool)
    for way in (1, -1):
        ahead, marks = level[::way], lifted[::way]
        steps = np.diff(ahead, prepend=ahead[0])
        for start, stop in runs(steps >= least):
            at = start + int(steps[start:stop].argmax())
            if marks[at]:
                continue
            low = np.median(ahead[max(at - around, 0) : at])
            high = np.median(ahead[at : at + around])
            if high - low >= least:
                back = np.flatnonzero(ahead[at + 1 :] < (low + high) / 2)
                marks[at : at + 1 + back[0] if len(back) else None] = True
    return runs(lifted)
