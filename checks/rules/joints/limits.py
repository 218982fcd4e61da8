"""Does each joint stay within the limits that the rubric or a URDF gives it?"""

from collections.abc import Iterator, Mapping
from types import MappingProxyType

import numpy as np

from checks.channels import NOT_MOTION, RATE
from checks.commands import commands
from checks.findings import Finding, NotAssessed, Outcome
from checks.measurements import Logbook, Measurements, Trace
from checks.rules.coverage import unseen
from checks.rules.joints.wording import intervals

Limits = Mapping[str, tuple[float, float]]

NO_LIMITS: Limits = MappingProxyType({})
# Of the permitted range: a joint that rests on its stop reads a little to either side.
TOLERANCE = 0.002


def joint_limit(episode: Measurements, *, limits: Limits = NO_LIMITS) -> Iterator[Outcome]:
    """Flag values outside `limits`, keyed by `channel` or, overruling it, `signal:channel`."""
    if not limits:
        yield NotAssessed(check="joint_limit", why="No joint limits are given.", applies=False)
        return
    yield from unseen("joint_limit", episode.logs, kind="log")
    known = {_key(name): bounds for name, bounds in limits.items()}
    bounded = [
        (log, trace, index, bounds)
        for log in episode.logs
        for trace in log.traces
        if trace.role in ("state", "action") and trace.values.size
        for index, name in enumerate(trace.names)
        if (bounds := known.get(_key(f"{trace.name}:{name}")) or _by_name(known, trace, index))
    ]
    if not bounded and episode.logs and not any(log.failure for log in episode.logs):
        why = "None of the joint limits names a channel of this episode."
        yield NotAssessed(check="joint_limit", why=why, applies=True)
    # An action that bears a joint's name may yet be its velocity.
    rates = {
        (command.source.trace.name, command.source.index)
        for command in commands(episode).values()
        if not command.absolute
    }
    for log, trace, index, bounds in bounded:
        explicit = _key(f"{trace.name}:{trace.names[index]}") in known
        if explicit or (trace.name, index) not in rates:
            yield from _breaches(log, trace, index, bounds)


def _key(name: str) -> str:
    return name.strip().casefold().removesuffix(".pos")


def _by_name(known: Limits, trace: Trace, index: int) -> tuple[float, float] | None:
    """A joint's velocity and effort often go by its name, but its limits are on position."""
    label = trace.name.lower()
    if RATE.search(label) or NOT_MOTION.search(label):
        return None
    return known.get(_key(trace.names[index]))


def _breaches(
    log: Logbook, trace: Trace, index: int, bounds: tuple[float, float]
) -> Iterator[Finding]:
    low, high = bounds
    values = trace.values[:, index].astype(np.float64)
    excess = np.fmax(np.maximum(low - values, values - high), 0)
    slack = TOLERANCE * (high - low) if np.isfinite(high - low) else 0
    for start, stop in intervals(excess > slack):
        worst = start + int(excess[start:stop].argmax())
        measured = trace.role == "state"
        yield Finding.at(
            log,
            (start, stop),
            check="joint_limit",
            level="flag",
            stream=trace.name,
            message=f"Channel {trace.names[index]} {'reaches' if measured else 'is sent to'} "
            f"{values[worst]:.4g}.",
            expected=f"From {low:.4g} to {high:.4g}.",
            remedy="Check the calibration, and that the limits are in the log's units.",
            value=round(float(excess[worst]), 6),
        )
