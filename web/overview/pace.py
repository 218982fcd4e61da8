"""How fast episodes are being decided, going by the latest decisions."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median
from typing import NamedTuple

from django.utils import timezone

from batches.models import Decision, IntakeSummary
from batches.totals import Totals
from judgments.models import Judgment, Source
from reviews.queries import seconds_per_episode
from web.overview.scope import Scope

LATEST = 200
RECENT = timedelta(days=7)
FEWEST = 5


class Decided(NamedTuple):
    episode: int
    submitted_at: datetime
    at: datetime


@dataclass(frozen=True)
class Pace:
    minutes_per_review: float | None
    # Spread over every decided episode, whoever decided it.
    minutes_per_episode: float | None
    # The median seconds from submission to decision, by who decided, the slowest kind first.
    waits_s: list[tuple[str, float]]
    finish_in_s: float | None


def pace_of(scope: Scope, totals: Totals, *, left: int, queued: int) -> Pace:
    """`left` episodes of running batches are pending, and experts' queue holds `queued`."""
    deciders = (Decision.By.EXPERT, Decision.By.PANEL, Decision.By.GATE)
    latest = {who.value: _latest(scope, who) for who in deciders if who in totals.deciders}
    experts, panel = latest.get(Decision.By.EXPERT, []), latest.get(Decision.By.PANEL, [])
    said = Judgment.objects.filter(episode__in=[one.episode for one in experts])
    seconds = seconds_per_episode(said.filter(source=Source.EXPERT))
    minutes = seconds and seconds / 60
    return Pace(
        minutes_per_review=minutes,
        minutes_per_episode=minutes and minutes * totals.deciders["expert"] / totals.decided,
        waits_s=[(who, _median_wait_s(some)) for who, some in latest.items() if some],
        finish_in_s=_finish_in_s(left, min(queued, left), _rate(experts), _rate(panel)),
    )


def _latest(scope: Scope, who: str) -> list[Decided]:
    summaries = (
        scope.summaries.filter(decided_by=who).exclude(decided_at=None).order_by("-decided_at")
    )
    chosen = IntakeSummary.objects.filter(pk__in=summaries.values("pk")[:LATEST])
    rows = chosen.values_list("intake__episode", "batch__created_at", "decided_at")
    return [Decided(episode, since, at) for episode, since, at in rows if at]


def _median_wait_s(decided: list[Decided]) -> float:
    return median(max((one.at - one.submitted_at).total_seconds(), 0) for one in decided)


def _rate(decided: list[Decided]) -> float | None:
    """Decisions a second, up to now, so that it falls while nobody works."""
    now = timezone.now()
    ages = [(now - one.at).total_seconds() for one in decided if now - one.at < RECENT]
    return len(ages) / max(*ages, 1) if len(ages) >= FEWEST else None


def _finish_in_s(
    left: int, queued: int, experts: float | None, panel: float | None
) -> float | None:
    """A panel's pace says nothing of how soon experts will get through what it left them."""
    if not left:
        return None
    shares = [(queued, experts), (left - queued, panel)] if panel else [(left, experts)]
    if any(count and not rate for count, rate in shares):
        return None
    return max(count / rate for count, rate in shares if rate)
