"""What an alarm does at once. Its recall follows as a task."""

from typing import Any

from accounts.actions import tell
from audits.detector import Detector
from audits.models import Evidence
from audits.statistics import drift_start
from batches.facts import ADVANCE
from contests.models import Panel, Seat
from contests.standing import standing
from contests.statistics.pools import GOLD_KEEPS
from evaluators.queries import as_recorded, work_of
from jobs.actions import owe
from judgments.actions import withdraw
from judgments.models import Assignment
from records.actions import append
from records.models import Record
from records.statements import Subject, digest

RECALL = "audits.tasks.recall"


def raise_alarm(detector: Detector, latest: Evidence) -> None:
    """The caller holds the locks of all the project's panels, so no vote is being counted."""
    stream = list(detector.evidence)
    start = stream[drift_start([one.missed for one in stream], detector.p0) - 1]
    grounds = {
        "source": detector.source.value,
        "stratum": detector.stratum,
        "audits": len(stream),
        "misses": sum(one.missed for one in stream),
        "p0": detector.p0,
        "wealth": latest.wealth,
        "alarm_line": detector.alarm_line,
        "drift_start": start.number,
    }
    stopped = [(detector.panel, detector.seat)]
    if detector.seat:
        # A version that has stopped deserving one seat deserves none of its others.
        others = detector.seat.version.seats.filter(unseated=None).exclude(pk=detector.seat.pk)
        stopped += [(other.panel, other) for other in others]
    for panel, seat in stopped:
        record = _unseat(seat, grounds) if seat else _turn_off(panel, detector.stratum, grounds)
        alarm = panel.alarms.create(seat=seat, raised_by=latest, drift_start=start, record=record)
        _stop_asking(panel)
        owe(RECALL, [alarm.pk], project=record.project_id)
    _announce(detector, stream[start.number - 1 :])


def _unseat(seat: Seat, grounds: dict[str, Any]) -> Record:
    change = {"change": "unseated", "version": as_recorded(seat.version)}
    seat.unseated = _record(seat.panel, change, grounds)
    seat.save(update_fields=["unseated"])
    return seat.unseated


def _turn_off(panel: Panel, stratum: str, grounds: dict[str, Any]) -> Record:
    field = "drop_off" if stratum == GOLD_KEEPS else "keep_off"
    record = _record(panel, {"change": field, "version": None}, grounds)
    setattr(panel, field, record)
    panel.save(update_fields=[field])
    return record


def _record(panel: Panel, change: dict[str, Any], grounds: dict[str, Any]) -> Record:
    certificate = panel.round.record
    assert certificate is not None
    predicate = {**change, "certificate": certificate.index, "alarm": grounds}
    return append(
        project=certificate.project,
        kind="seat",
        subjects=[Subject("seat", digest(predicate))],
        predicate=predicate,
        cites=[certificate],
    )


def _stop_asking(panel: Panel) -> None:
    """Withdraw the votes that can no longer count, and move on the episodes that awaited them."""
    left = standing(panel)
    for seat in left.unseated if left.decides else (*left.unseated, *left.seated):
        withdraw(Assignment.objects.filter(pk__in=seat.replays.values("assignment")))
        votes = work_of(seat.version).filter(then=ADVANCE, subject__in=panel.intakes.values("pk"))
        waiting = list(
            votes.filter(state__in=[Assignment.State.OPEN, Assignment.State.PAUSED]).values_list(
                "subject", flat=True
            )
        )
        withdraw(votes)
        owe(ADVANCE, waiting, project=seat.version.project_id)


def _announce(detector: Detector, drift: list[Evidence]) -> None:
    project, seat, key = detector.panel.round.rubric.project, detector.seat, str(drift[-1].pk)
    drops = detector.stratum == GOLD_KEEPS
    did = "dropped" if drops else "kept"
    of = "episodes that experts keep" if drops else f"episodes of class {detector.stratum}"
    audits = "fresh audits" if detector.source == Evidence.Source.FRESH else "replays"
    found = (
        f"In {audits} it {did} {sum(one.missed for one in drift)} of the last {len(drift)} {of}."
    )
    if seat is None:
        text = f"The panel may no longer {'drop' if drops else 'keep'}. {found}"
        tell(project, text, kind="side_off", key=key)
        return
    lost = f"{seat.version.name} has lost its seat."
    tell(project, f"{lost} {found}", kind="seat_lost", key=key)
    if seat.version.builder_run:
        text = f"{lost} Audits found it missing more than it did on sealed gold."
        tell(project, text, kind="seat_lost", key=key, builder=seat.version.builder)
