"""Alarms in plain words, and the episodes that they recalled."""

from collections.abc import Iterator
from itertools import chain

from django.db.models import Count, Q, QuerySet

from accounts.models import Project
from audits.models import Alarm, Evidence
from audits.queries import alarms_in
from batches.models import Intake
from contests.statistics.pools import GOLD_KEEPS
from exports.decisions import csv_text
from exports.wording import percent
from rubrics.fields import titled

COLUMNS = ["episode", "batch", "verdict", "decided_by", "reasons", "record"]


def alarms_of(project: Project) -> QuerySet[Alarm]:
    alarms = alarms_in(project.pk).order_by("-pk")
    return (
        alarms.select_related("seat__version", "raised_by", "drift_start", "record", "panel__round")
        .defer("seat__version__weights")
        .annotate(
            recalls=Count("recalled"),
            waiting=Count("recalled", filter=Q(recalled__decision=None)),
        )
    )


def headline(alarm: Alarm) -> str:
    if alarm.seat:
        return f"{alarm.seat.version.name} lost its seat"
    return f"The panel may no longer {'drop' if alarm.raised_by.stratum == GOLD_KEEPS else 'keep'}"


def explain(alarm: Alarm) -> list[str]:
    latest, start = alarm.raised_by, alarm.drift_start
    grounds = alarm.record.statement["predicate"]["alarm"]
    drift = latest.panel.evidence.filter(
        seat=latest.seat_id,
        source=latest.source,
        stratum=latest.stratum,
        number__range=(start.number, latest.number),
    )
    drops = latest.stratum == GOLD_KEEPS
    fresh = latest.source == Evidence.Source.FRESH
    audits = "fresh audits" if fresh else "replays"
    where = "" if latest.panel_id == alarm.panel_id else " of its seat on another panel,"
    of = "that experts keep" if drops else f"of class {titled(latest.stratum)}"
    gold = "held-back" if latest.panel.round.qualifying else "sealed"
    held = f"its level on {gold} gold" if alarm.seat else "your ceiling"
    since = "from then on, by their vote or their place in intake" if fresh else "from then on"
    if fresh and start.number == 1 and start.panel_id == alarm.panel_id:
        since = "however old, since no earlier audit speaks for them"
    if alarm.seat:
        effect = (
            "It now abstains for good, and the quorums stay. "
            f"{'Decisions' if drops else 'Keeps'} that needed its vote are recalled {since}."
        )
    else:
        effect = (
            f"{'Dropping' if drops else 'Keeping'} is back with experts until another panel "
            f"is seated. Its {'drops' if drops else 'Keeps'} are recalled {since}."
        )
    return [
        f"In {audits}{where} it {'dropped' if drops else 'kept'} "
        f"{drift.filter(missed=True).count():,} of the last {latest.number - start.number + 1:,} "
        f"episodes {of}, where {held} allows {percent(grounds['p0'])}.",
        f"The drift seems to have begun at audit {start.number:,} of {latest.number:,}, "
        f"with a vote of {start.voted_at:%Y-%m-%d %H:%M} UTC.",
        effect,
    ]


def recalled_by(alarm: Alarm) -> QuerySet[Intake]:
    return alarm.recalled.select_related("episode", "batch", "decision").order_by(
        "batch", "episode__name"
    )


def recalled_csv(alarm: Alarm) -> Iterator[str]:
    now = [f"decision__{field}" for field in ("verdict", "decided_by", "reasons", "record__index")]
    rows = recalled_by(alarm).values_list("episode__name", "batch__name", *now)
    cells = (
        [name, batch, verdict or "pending", by, "|".join(reasons or ()), index]
        for name, batch, verdict, by, reasons, index in rows.iterator()
    )
    return csv_text(chain([COLUMNS], cells))
