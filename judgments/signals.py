"""The signals that judges see, as JSON."""

from typing import Any

import numpy as np

from episodes.formats import Episode
from episodes.formats.parquet import Floats
from episodes.formats.signals import Signal, read_signals

# A signal of no known role may be a reward by another name.
SEEN_ROLES = ("state", "action", "track", "mask_area", "ik_failure")


def seen_signals(episode: Episode, *, most_rows: int | None = None) -> list[dict[str, Any]]:
    signals = read_signals(episode).items()
    return [_as_data(name, one, most_rows) for name, one in signals if one.role in SEEN_ROLES]


def _as_data(name: str, signal: Signal, most_rows: int | None) -> dict[str, Any]:
    timed = np.isfinite(signal.times)
    times, values = signal.times[timed], signal.values[timed]
    if most_rows and len(times) > most_rows and signal.track is None:
        times, values = envelope(times, values, most_rows // 2)
    return {
        "name": name,
        "role": signal.role,
        "channels": signal.names,
        "grippers": signal.grippers,
        "side": signal.side,
        "track": signal.track and signal.track.model_dump(),
        "times": times.tolist(),
        "values": np.where(np.isfinite(values), values.astype(object), np.array(None)).tolist(),
    }


def envelope(times: Floats, values: Floats, stretches: int) -> tuple[Floats, Floats]:
    """Each stretch's lowest and highest values, so that a plot of fewer rows loses no spike."""
    starts = np.linspace(0, len(times), stretches, endpoint=False).astype(int)
    ends = np.append(starts[1:], len(times)) - 1
    extremes = [np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)]
    return (
        np.stack([times[starts], times[ends]], axis=1).ravel(),
        np.stack(extremes, axis=1).reshape(2 * stretches, -1),
    )
