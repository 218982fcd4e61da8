"""Measures a log: its clock, its holes, and how fast the robot moves."""

import numpy as np

from checks.angles import continuous
from checks.measurements import Failure, Logbook, Trace
from checks.series import Floats, runs
from episodes.formats.episode import Episode, Log
from episodes.formats.errors import NotRead, Unreadable
from episodes.formats.signals import Signal, read_log
from episodes.formats.sources import Rows

# Beyond this a number is a fill value, and its square would overflow.
LARGEST = 1e18
LATEST = 1e100
# Steps vary 1.4 times as much as the values in pure noise, and far less in a real movement.
NOISE_RATIO = 0.7
FEWEST_LEVELS = 5
SHORTEST_S = 1e-6
# Most logs have none of these, so their checks must be told that an unread one did.
TRACKED = ("track", "mask_area", "confidence", "pose")


def measure_log(episode: Episode, log: Log) -> Logbook:
    part = log.source.part()
    file = part.path if part else None
    try:
        recording = read_log(episode, log)
    except (Unreadable, NotRead) as error:
        unread = [Trace(name=c.name, role=c.role) for c in log.columns if c.role in TRACKED]
        return Logbook(name=log.name, file=file, failure=Failure.of(error), absent=unread)
    signals, stamps, numbers = recording.signals, recording.stamps, recording.frame_index
    states = [signal.values for signal in signals.values() if signal.role == "state"]
    return Logbook(
        name=log.name,
        file=file,
        fps=log.fps,
        times_s=recording.times.round(4).tolist(),
        traces=[_trace(name, signal) for name, signal in signals.items()],
        absent=[Trace(name=c.name, role=c.role) for c in log.columns if c.name not in signals],
        stamps_s=None
        if stamps is None
        else [round(stamp, 4) if abs(stamp) < LATEST else None for stamp in stamps.tolist()],
        expects_stamps=isinstance(log.source, Rows),
        misnumbered_rows=0 if numbers is None else int((numbers != np.arange(len(numbers))).sum()),
        foreign_rows=recording.foreign_rows,
        moments=recording.moments(),
        speed=_pace(states, recording.times) if states else None,
    )


def _trace(name: str, signal: Signal) -> Trace:
    holes = ~(np.abs(signal.values) < LARGEST)
    kept = signal.values[:0, :0] if signal.role == "other" else signal.values
    return Trace(
        name=name,
        role=signal.role,
        values=np.where(np.abs(kept) < LARGEST, kept, np.nan).astype(np.float32),
        names=signal.names,
        grippers=signal.grippers,
        side=signal.side,
        track=signal.track,
        of=signal.of,
        holes=runs(holes.sum(axis=1) > 0),
        holed_channels=[signal.names[index] for index in np.flatnonzero(holes.any(axis=0))],
    )


def _pace(states: list[Floats], times: Floats) -> list[float]:
    steps = np.diff(times)
    period_s = np.median(steps[steps > 0]) if (steps > 0).any() else 1
    pace: list[float] = (speed(np.hstack(states)) / max(period_s, SHORTEST_S)).round(3).tolist()
    return pace


def speed(state: Floats) -> Floats:
    """Each row's distance from the one before, as a share of the range of the fastest channel.

    Shares do not depend on units. A channel that rests has only noise for a range, so it is left
    out, and one that barely moves is measured against the range of a typical channel.
    """
    if not state.size:
        return np.zeros(len(state))
    unbroken = continuous(np.column_stack([bridged(channel) for channel in state.T]))
    moving = unbroken[:, [moves(channel) for channel in unbroken.T]]
    if not moving.size:
        return np.zeros(len(state))
    ranges = np.ptp(moving, axis=0)
    steps = np.abs(np.diff(moving, axis=0, prepend=moving[:1]))
    fastest: Floats = (steps / np.maximum(ranges, np.median(ranges))).max(axis=1)
    return fastest


def bridged(channel: Floats) -> Floats:
    known = np.flatnonzero(np.abs(channel) < LARGEST)
    if len(known) == len(channel):
        return channel
    if not len(known):
        return np.zeros(len(channel))
    return np.interp(np.arange(len(channel)), known, channel[known])


def moves(channel: Floats) -> bool:
    if len(np.unique(channel)) < FEWEST_LEVELS:
        return False
    return bool(np.diff(channel).std() < NOISE_RATIO * channel.std())
