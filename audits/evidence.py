"""Feeding experts' word, beside what a judge said, to that judge's detectors."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import TypeVar

from django.utils import timezone

from audits.alarms import raise_alarm
from audits.detector import Detector
from audits.models import Evidence
from audits.statistics import step
from batches.models import Intake
from contests.examples import classes_in
from contests.models import Panel, Seat
from contests.statistics.consensus import KEEP, REJECT, REWORK
from contests.statistics.pools import GOLD_KEEPS
from episodes.models import Episode
from rubrics.answers import Answer

# Audits count in order, but one that nobody finishes must not blind the detectors for ever.
PATIENCE = timedelta(hours=1)
Item = TypeVar("Item")


def in_turn(audits: Iterable[tuple[Item, datetime | None]]) -> list[Item]:
    """Of audits in order, each with when it was finished, those that may count now."""
    due, overdue, blocked = [], timezone.now() - PATIENCE, False
    for audit, finished_at in audits:
        if finished_at is None:
            blocked = True
        elif not blocked or finished_at < overdue:
            due.append(audit)
    return due


def observe(
    panel: Panel,
    seat: Seat | None,
    said: str | None,
    *,
    word: Answer,
    episode: Episode,
    intake: Intake | None,
    voted_at: datetime,
) -> None:
    """Count an audit, under the panel's lock. An abstention lets nothing through, so is no miss."""
    contest = panel.round
    source = Evidence.Source.FRESH if intake else Evidence.Source.REPLAY
    if word.verdict == KEEP:
        strata, missed = [GOLD_KEEPS], said in (REWORK, REJECT)
    else:
        strata = sorted(classes_in(word, contest.rubric.definition, contest.classes))
        missed = said == KEEP
    for stratum in strata:
        detector = Detector(panel, seat, source, stratum)
        if not detector.is_watching or _has_heard_its_group(detector, episode):
            continue
        last = detector.evidence.last()
        number, before = (last.number + 1, last.wealth) if last else (1, 0.0)
        latest = panel.evidence.create(
            seat=seat,
            source=source,
            stratum=stratum,
            number=number,
            missed=missed,
            wealth=step(before, number, missed, detector.p0),
            episode=episode,
            intake=intake,
            voted_at=voted_at,
        )
        if latest.wealth >= detector.alarm_line:
            raise_alarm(detector, latest)


def _has_heard_its_group(detector: Detector, episode: Episode) -> bool:
    """Whether its session has counted, as a session fails together. In pool scope all count."""
    by_group = detector.panel.round.rubric.definition.gold.scope == "groups" and episode.group
    return bool(by_group) and detector.evidence.filter(episode__group=episode.group).exists()
