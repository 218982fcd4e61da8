"""The signals that judges see, as JSON."""

from dataclasses import replace
from typing import Any

import numpy as np

from episodes.formats import Episode
from episodes.formats.geometry import fits, points_of
from episodes.formats.parquet import Floats
from episodes.formats.signals import Signal, read_signals

# A signal of no known role may be a reward by another name.
SEEN_ROLES = ("state", "action", "track", "confidence", "pose", "mask_area", "ik_failure")


def seen_signals(episode: Episode, *, most_rows: int | None = None) -> list[dict[str, Any]]:
    """Every row as recorded or, with `most_rows`, what a plot needs."""
    signals = {n: one for n, one in read_signals(episode).items() if one.role in SEEN_ROLES}
    if not most_rows:
        return [_as_data(name, one) for name, one in signals.items()]
    return [_as_plot(name, one, most_rows) for name, one in signals.items() if one.role != "pose"]


def _as_plot(name: str, signal: Signal, most_rows: int) -> dict[str, Any]:
    timed = np.isfinite(signal.times)
    times, values, names = signal.times[timed], signal.values[timed], signal.names
    is_confidence = signal.role == "confidence"
    if signal.track and values.size and fits(signal.track, len(names)):
        values = _mean(points_of(signal.track, values))
        names = list("xyz"[: values.shape[1]])
    elif is_confidence and len(names) > 1:
        extremes = (extreme.reduce(values, axis=1) for extreme in (np.fmin, np.fmax))
        values, names = np.stack([_mean(values), *extremes], axis=1), ["mean", "lowest", "highest"]
    if len(times) > most_rows:
        times, values = envelope(times, values, most_rows // 2)
    plot = _as_data(name, replace(signal, times=times, values=values, names=names))
    is_share = is_confidence and not ((values < 0) | (values > 1)).any()
    return plot | {"range": [0, 1]} if is_share else plot


def _mean(values: Floats) -> Floats:
    """Of what is known along the second axis."""
    known = np.isfinite(values)
    with np.errstate(invalid="ignore"):
        mean: Floats = np.where(known, values, 0).sum(axis=1) / known.sum(axis=1)
    return mean


def _as_data(name: str, signal: Signal) -> dict[str, Any]:
    timed = np.isfinite(signal.times)
    times, values = signal.times[timed], signal.values[timed]
    return {
        "name": name,
        "role": signal.role,
        "channels": signal.names,
        "grippers": signal.grippers,
        "side": signal.side,
        "track": signal.track and signal.track.model_dump(),
        "of": signal.of,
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
