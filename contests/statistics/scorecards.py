"""How one evaluator did on gold, and whether that clears the rubric's entry bars."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median

import numpy as np
import scipy
from pydantic import BaseModel, Field

from contests.statistics.bounds import upper
from contests.statistics.consensus import ABSTAIN, ERROR, KEEP, REJECT, REWORK
from contests.statistics.pools import (
    GOLD_KEEPS,
    Answer,
    Example,
    Span,
    Terms,
    count_misses,
    stratify,
)

# On fewer examples a share says almost nothing, and "0%" would read as a clean record.
FEWEST_EXAMPLES = 5


class Rate(BaseModel, frozen=True):
    misses: int
    n: int
    rate: float | None = Field(description="None if there are too few examples.")
    upper: float = Field(description="The upper bound on the rate, at level delta.")


class Scorecard(BaseModel, frozen=True):
    """Reasons and boundaries are compared where the evaluator and the experts both dropped."""

    examples: int
    false_accepts: dict[str, Rate]
    false_drops: Rate
    abstentions: int
    errors: int
    reason_agreement: float | None = Field(description="The share naming a reason that gold names.")
    timed_failures: int = Field(description="Gold failures that have a start and an end.")
    matched_failures: int = Field(description="Those that one of the evaluator's overlaps.")
    boundary_error_s: float | None = Field(description="The mean error of matched starts and ends.")
    cost_usd: float | None = Field(None, description="The mean, of the answers that give one.")
    latency_s: float | None = Field(None, description="The median time from lease to answer.")


@dataclass(frozen=True)
class Bars:
    false_accept: float | None = None
    reason_agreement: float | None = None
    boundary_error_s: float | None = None


def score(examples: Sequence[Example], answers: Sequence[Answer], terms: Terms) -> Scorecard:
    both_dropped = [
        (example, answer)
        for example, answer in zip(examples, answers, strict=True)
        if example.verdict != KEEP and answer.verdict in (REWORK, REJECT)
    ]
    agreed = [
        any(failure.reason in reasons for failure in answer.failures)
        for example, answer in both_dropped
        if (reasons := {failure.reason for failure in example.failures} or example.classes)
    ]
    timed = [(_intervals(gold.failures), _intervals(said.failures)) for gold, said in both_dropped]
    boundary_errors = [error for gold, said in timed for error in _boundary_errors(gold, said)]
    rates = {
        stratum: _rate(count_misses(examples, answers, tested), len(tested), terms.delta)
        for stratum, tested in stratify(examples, terms).items()
    }
    costs = [answer.cost_usd for answer in answers if answer.cost_usd is not None]
    waits = [one.seconds for one in answers if one.seconds is not None and one.verdict != ERROR]
    return Scorecard(
        examples=len(examples),
        false_accepts={name: rates[name] for name in terms.classes},
        false_drops=rates[GOLD_KEEPS],
        abstentions=sum(answer.verdict == ABSTAIN for answer in answers),
        errors=sum(answer.verdict == ERROR for answer in answers),
        reason_agreement=_mean(agreed),
        timed_failures=sum(len(gold) for gold, _ in timed),
        matched_failures=len(boundary_errors),
        boundary_error_s=_mean(boundary_errors),
        cost_usd=fmean(costs) if costs else None,
        latency_s=median(waits) if waits else None,
    )


def failed_bars(scorecard: Scorecard, bars: Bars) -> list[str]:
    """Why this evaluator may not enter. A bar that gold is too thin to measure stops nobody."""
    failed = []
    if bars.false_accept is not None:
        failed += [
            f"It let through {seen.misses} of {seen.n} episodes of class {name} "
            f"({seen.rate:.1%}); the bar is {bars.false_accept:.1%}."
            for name, seen in scorecard.false_accepts.items()
            if seen.rate is not None and seen.rate > bars.false_accept
        ]
    agreement, least = scorecard.reason_agreement, bars.reason_agreement
    if agreement is not None and least is not None and agreement < least:
        failed.append(
            f"It named the experts' reason {agreement:.1%} of the time; the bar is {least:.1%}."
        )
    error, most = scorecard.boundary_error_s, bars.boundary_error_s
    if most is not None:
        if error is not None and error > most:
            failed.append(f"Its time boundaries are off by {error:.2f} s; the bar is {most:g} s.")
        elif error is None and scorecard.timed_failures >= 2 * FEWEST_EXAMPLES:
            # Otherwise giving no times at all would be the safest way past this bar.
            failed.append(
                f"It placed {scorecard.matched_failures} of {scorecard.timed_failures} failures "
                "in time, too few to measure its boundaries."
            )
    return failed


def _rate(misses: int, n: int, delta: float) -> Rate:
    rate = misses / n if n >= FEWEST_EXAMPLES else None
    return Rate(misses=misses, n=n, rate=rate, upper=upper(misses, n, delta))


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if len(values) >= FEWEST_EXAMPLES else None


def _intervals(failures: Sequence[Span]) -> list[tuple[float, float]]:
    return [
        (failure.start_s, failure.end_s)
        for failure in failures
        if failure.start_s is not None and failure.end_s is not None
    ]


def _boundary_errors(
    gold: Sequence[tuple[float, float]], said: Sequence[tuple[float, float]]
) -> list[float]:
    """Pair intervals one to one for the most overlap, and give each pair's mean boundary error."""
    if not gold or not said:
        return []
    overlaps = np.array([[_overlap(a, b) for b in said] for a in gold])
    return [
        (abs(gold[i][0] - said[j][0]) + abs(gold[i][1] - said[j][1])) / 2
        for i, j in zip(*scipy.optimize.linear_sum_assignment(overlaps, maximize=True), strict=True)
        if overlaps[i, j] > 0
    ]


def _overlap(a: tuple[float, float], b: tuple[float, float]) -> float:
    """Intersection over union."""
    shared = min(a[1], b[1]) - max(a[0], b[0])
    return shared / (max(a[1], b[1]) - min(a[0], b[0])) if shared > 0 else 0.0
