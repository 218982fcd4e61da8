"""Does the episode play faster than it happened, as when a recorder falls short of its rate?"""

from collections.abc import Iterator

import numpy as np

from checks.findings import Finding, Level, NotAssessed, Outcome
from checks.measurements import Logbook, Measurements
from checks.relative.reference import Profile, Reference
from checks.relative.usual import Usual
from checks.rules.coverage import unseen
from checks.rules.sync.follower import GAIN, LAG, follower_numbers
from rubrics.thresholds import default

FACTOR = default("sped_up")
# A lag varies with the motion, so it must differ by more than a clock or a gain.
LAG_MARGIN = 0.05
LARGEST_FACTOR = 4.5
DEVIATIONS = 3
FEWEST_STEPS = 10
GAP_STEPS = 2.5
# Below this, the action is likelier a copy of the state than a command that it followed.
SHORTEST_LAG_S = 0.03


def sped_up(episode: Measurements, *, threshold: float = FACTOR) -> Iterator[Outcome]:
    yield from unseen("sped_up", episode.logs, kind="log")
    stamped = {log.name: (log, ratio) for log in episode.logs if (ratio := _stamped_factor(log))}
    for log, ratio in stamped.values():
        if ratio >= threshold:
            taken_s = ratio * log.period_s
            seen = f"Rows that were taken {taken_s:.3g} s apart play {log.period_s:.3g} s apart"
            finding = _finding("flag", ratio, seen, "Rows that play as they were taken.")
            yield finding.model_copy(update={"stream": log.name, "file": log.file})
    roles = {trace.role for log in episode.logs for trace in log.traces}
    if episode.logs and not stamped and not roles >= {"state", "action"}:
        why = "The episode has neither timestamps nor both a state and an action to time it by."
        yield NotAssessed(check="sped_up", why=why, applies=False)


def numbers(episode: Measurements) -> dict[str, float]:
    """The lag and gain for the reference, unless the stamps already show a speed-up."""
    told = any((_stamped_factor(log) or 0) >= FACTOR for log in episode.logs)
    return {} if told else follower_numbers(episode)


def sped_up_beside_others(
    profile: Profile, reference: Reference, *, threshold: float = FACTOR
) -> Iterator[Outcome]:
    gain, usual_gain = profile.numbers.get(GAIN), reference.overall.get(GAIN)
    lag_s, usual_lag = profile.numbers.get(LAG), reference.overall.get(LAG)
    if gain and usual_gain and usual_gain.median > 0:
        if (factor := gain / usual_gain.median) >= threshold:
            seen = f"The joints move {gain:.3g} times as fast as commanded"
            expected = f"{usual_gain.median:.3g} times, as in the reference."
            yield _finding(_level(gain, usual_gain), factor, seen, expected)
    elif lag_s and usual_lag and min(lag_s, usual_lag.median) >= SHORTEST_LAG_S / 2:
        factor = usual_lag.median / lag_s
        if factor >= threshold + LAG_MARGIN and usual_lag.median >= SHORTEST_LAG_S:
            seen = f"The joints follow their commands after {lag_s * 1000:.0f} ms"
            expected = f"{usual_lag.median * 1000:.0f} ms, as in the reference."
            yield _finding(_level(lag_s, usual_lag), factor, seen, expected)
    elif (gain or lag_s) and not (usual_gain or usual_lag):
        if gain and threshold <= gain < LARGEST_FACTOR:
            seen = f"The joints move {gain:.3g} times as fast as commanded"
            yield _finding("note", gain, seen, "Equal speeds, if both are in the same units.")
        why = "Too few episodes show how this robot usually follows its commands."
        yield NotAssessed(check="sped_up", why=why, applies=False)


def _level(value: float, usual: Usual) -> Level:
    return "flag" if abs(value - usual.median) >= DEVIATIONS * usual.spread else "note"


def _stamped_factor(log: Logbook) -> float | None:
    """The usual time between rows as they were taken, over that between them as they play."""
    stamps = log.stamps()
    steps = np.diff(stamps) if stamps is not None else np.zeros(0)
    steps = steps[steps > 0]
    if len(steps) < FEWEST_STEPS or not log.period_s:
        return None
    # A recorder may skip every third tick, which the median would miss; a long pause is a gap.
    ratio = float(steps[steps < GAP_STEPS * np.median(steps)].mean() / log.period_s)
    # Stamps that count in milliseconds, or in frames, say nothing about speed.
    return ratio if ratio < LARGEST_FACTOR else None


def _finding(level: Level, factor: float, seen: str, expected: str) -> Finding:
    return Finding(
        check="sped_up",
        level=level,
        message=f"{seen}, so the episode runs about {factor:.2f} times too fast.",
        expected=expected,
        remedy=f"Retime it to {1 / factor:.0%} of its stated rate, and unburden the recorder.",
        value=round(factor, 3),
    )
