"""The arithmetic. A positive is an episode that the labels drop: Rework or Reject."""

from collections.abc import Sequence
from dataclasses import dataclass

from contests.statistics.bounds import upper
from contests.statistics.consensus import KEEP, REJECT, REWORK, VERDICTS
from contests.statistics.pools import Answer, Example, Terms
from contests.statistics.scorecards import score

DROPS = (REWORK, REJECT)
RISK = 0.05
# Only its scorecard is read, and that depends on no ceiling.
TERMS = Terms((), 0.5, 0.5, RISK, seats=1, scope="pool")

Run = Sequence[Answer]


@dataclass(frozen=True)
class Count:
    count: int
    of: int

    def __str__(self) -> str:
        return f"{self.count}/{self.of}"


@dataclass(frozen=True)
class Scores:
    """Of the first run, except for flips and cost: repeats are not independent evidence."""

    f1: float | None
    false_accepts: Count
    false_accepts_upper: float
    false_drops: Count
    abstentions: int
    errors: int
    placed: Count
    boundary_error_s: float | None
    flips: Count | None
    usd_per_episode: float | None


def scores(gold: Sequence[Example], runs: Sequence[Run]) -> Scores:
    """In F1, a bad episode on which it abstains or fails is one that it did not catch."""
    pairs = list(zip(gold, runs[0], strict=True))
    of_bad = [answer.verdict for example, answer in pairs if example.verdict != KEEP]
    of_good = [answer.verdict for example, answer in pairs if example.verdict == KEEP]
    caught, wronged = (sum(verdict in DROPS for verdict in said) for said in (of_bad, of_good))
    card = score(gold, runs[0], TERMS)
    costs = [answer.cost_usd for run in runs for answer in run]
    return Scores(
        f1=2 * caught / (caught + wronged + len(of_bad)) if of_bad else None,
        false_accepts=Count(of_bad.count(KEEP), len(of_bad)),
        false_accepts_upper=upper(of_bad.count(KEEP), len(of_bad), RISK),
        false_drops=Count(wronged, len(of_good)),
        abstentions=card.abstentions,
        errors=card.errors,
        placed=Count(card.matched_failures, card.timed_failures),
        boundary_error_s=card.boundary_error_s,
        flips=flips(runs) if len(runs) > 1 else None,
        usd_per_episode=None if None in costs else sum(costs) / len(costs),
    )


def flips(runs: Sequence[Run]) -> Count:
    """Episodes on which the runs do not all answer alike."""
    verdicts = [{answer.verdict for answer in answers} for answers in zip(*runs, strict=True)]
    return Count(sum(len(said) > 1 for said in verdicts), len(verdicts))


def agreement(one: Run, other: Run) -> Count:
    """Equal verdicts, of the episodes on which both gave one."""
    pairs = [(a.verdict, b.verdict) for a, b in zip(one, other, strict=True)]
    voted = [(a, b) for a, b in pairs if a in VERDICTS and b in VERDICTS]
    return Count(sum(a == b for a, b in voted), len(voted))
