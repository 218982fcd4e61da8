"""The order of a topic's messages in time, which MCAP does not ask a file to keep."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Places = NDArray[np.intp]

# With more of its steps going back than this, a file is shuffled, which no clock does.
MOST_STEPS_BACK = 0.1
DOUBLED = 1.5
LEAP_STEPS = 10
# H.264 and H.265 hold back at most this many frames.
MOST_HELD_BACK = 16


def time_order(log_times: ArrayLike) -> Places | None:
    """The places in the file of the first message, the second and so on. None for file order.

    A recorder's clock that was set back also leaves times out of order. Sorting would then
    shuffle a recording that was written as it happened, and hide the fault.
    """
    times = np.asarray(log_times, dtype=np.uint64)
    if (times[1:] >= times[:-1]).all():
        return None
    if _was_set_back((times - times.min()).astype(np.float64)):
        return None
    return np.argsort(times, kind="stable")


def _was_set_back(times: NDArray[np.float64]) -> bool:
    """Late messages fill a hole. Such a clock covers a stretch twice, or lands far from it all."""
    steps = np.diff(times)
    back = np.flatnonzero(steps < 0)
    if len(back) > MOST_STEPS_BACK * len(steps):
        return False
    # Each block that is out of place is reached, or left, by a long step forwards.
    usual = np.sort(steps[steps >= 0])[: -2 * len(back)].mean()
    ordered = np.sort(times)
    for latest, earliest in zip(times[back], times[back + 1], strict=True):
        stretch = ordered[ordered.searchsorted(earliest) : ordered.searchsorted(latest, "right")]
        span = latest - earliest
        if len(stretch) * usual > DOUBLED * (span + usual):
            return True
        if np.diff(stretch).max() > max(span / 2, LEAP_STEPS * usual):
            return True
    return False


def is_decoding_order(order: Places) -> bool:
    """Whether the file's order looks like that of a video whose frames refer to later ones."""
    moved = np.abs(order - np.arange(len(order)))
    breaks = (np.diff(order) < 0).mean()
    return bool(moved.max() <= MOST_HELD_BACK and breaks > MOST_STEPS_BACK)
