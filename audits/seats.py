"""Changing a panel, on the record. The caller holds the panel's lock."""

from collections.abc import Iterable
from typing import Any

from batches.facts import ADVANCE
from batches.models import Delivery
from contests.models import Panel, Seat
from contests.statistics.pools import GOLD_KEEPS
from evaluators.queries import as_recorded, work_of
from jobs.actions import enqueue
from judgments.actions import withdraw
from judgments.models import Assignment
from records.actions import append
from records.models import Record
from records.statements import Subject, digest


def unseat(seat: Seat, *, alarm: dict[str, Any] | None) -> Record:
    """Take a seat away for good, on an alarm's grounds or, with none, because its builder left."""
    change = {"change": "unseated", "version": as_recorded(seat.version)}
    why = {} if alarm else {"why": "Its builder has left the project"}
    seat.unseated, seat.builder_left = _record(seat.panel, change | why, alarm), not alarm
    seat.save(update_fields=["unseated", "builder_left"])
    return seat.unseated


def turn_off(panel: Panel, stratum: str, *, alarm: dict[str, Any]) -> Record:
    field = "drop_off" if stratum == GOLD_KEEPS else "keep_off"
    record = _record(panel, {"change": field, "version": None}, alarm)
    setattr(panel, field, record)
    panel.save(update_fields=[field])
    return record


def stop_asking(panel: Panel, seats: Iterable[Seat]) -> None:
    """Withdraw these seats' votes and replays, and move on the episodes that awaited them."""
    for seat in seats:
        withdraw(Assignment.objects.filter(pk__in=seat.replays.values("assignment")))
        votes = work_of(seat.version).filter(then=ADVANCE, subject__in=panel.intakes.values("pk"))
        unanswered = votes.filter(state__in=[Assignment.State.OPEN, Assignment.State.PAUSED])
        waiting = list(unanswered.values_list("subject", flat=True))
        withdraw(votes)
        enqueue(ADVANCE, waiting, project=seat.version.project_id)


def _record(panel: Panel, change: dict[str, Any], alarm: dict[str, Any] | None) -> Record:
    seated_by = panel.round.record
    assert seated_by is not None
    signed = Delivery.objects.filter(pk__in=panel.intakes.values("delivery")).values("record")
    releases = list(Record.objects.filter(pk__in=signed).order_by("index")) if alarm else []
    predicate = {
        **change,
        "round": seated_by.index,
        "certificate": seated_by.index if panel.certificate else None,
        "alarm": alarm,
        "amends_releases": [release.index for release in releases],
    }
    return append(
        project=seated_by.project,
        kind="seat",
        subjects=[Subject("seat", digest(predicate))],
        predicate=predicate,
        cites=[seated_by, *releases],
    )
