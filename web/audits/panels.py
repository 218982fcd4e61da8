"""What audits have found of a panel and its seats."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, Exists, Max, OuterRef, Q

from accounts.models import Project
from audits.detector import Detector, detectors_of
from audits.models import Alarm, Evidence, Replay
from audits.replays import are_few
from contests.models import Panel, Seat
from contests.queries import SeatState, seat_state
from contests.statistics.pools import GOLD_KEEPS
from exports.wording import about_seats, why_not_serving
from jobs.cursors import rows_of
from jobs.planning import unindexed
from judgments.models import Assignment
from records.checking import snapshot
from web.audits.chart import Chart, Stream, chart_of

STREAM = ("seat", "source", "stratum")
Key = tuple[int | None, str, str]


@dataclass(frozen=True)
class Watch:
    """One judge on one class, from every source."""

    stratum: str
    level: float
    alarm_line: float
    streams: dict[str, Stream]

    @property
    def of_drops(self) -> bool:
        return self.stratum == GOLD_KEEPS

    @property
    def alarmed(self) -> bool:
        return any(stream.drift_start for stream in self.streams.values())

    @property
    def counts(self) -> list[tuple[str, int, int, float]]:
        """Each source's misses, audits and latest evidence."""
        return [
            (source, sum(one.missed), len(one.missed), one.wealth[-1] if one.wealth else 0)
            for source, one in self.streams.items()
        ]

    @property
    def chart(self) -> Chart:
        return chart_of(self.streams, self.alarm_line)


@dataclass(frozen=True)
class Judge:
    # None for the panel as a whole.
    seat: Seat | None
    watches: list[Watch]
    state: SeatState | None = None
    replays: int = 0
    replays_left: int = 0

    @property
    def is_running_out(self) -> bool:
        return self.state == "serving" and are_few(self.replays_left, of=self.replays)


@dataclass(frozen=True)
class Report:
    panel: Panel
    ended: str
    changes: list[str]
    judges: list[Judge]
    last: datetime | None


def serving_first(project: Project) -> list[Panel]:
    """Without the qualified panels that were replaced before any audit.

    A project gets those daily, so only each rubric's last one is asked whether it serves.
    """
    panels = Panel.objects.filter(round__rubric__project=project)
    last = panels.values("round__rubric__terms").annotate(last=Max("pk")).values("last")
    may_serve = Q(round__qualifying=False) | Q(pk__in=last)
    audited = Exists(Evidence.objects.filter(panel=OuterRef("pk")))
    newest_first = panels.select_related("round").order_by("-pk")
    serving = [panel for panel in newest_first.filter(may_serve) if not why_not_serving(panel)]
    others = newest_first.filter(may_serve | audited).exclude(pk__in=[one.pk for one in serving])
    return [*serving, *others]


def report_on(panel: Panel) -> Report:
    streams = _streams(panel)
    spare = Q(assignment__state=Assignment.State.SPARE)
    stocks = Replay.objects.filter(seat__panel=panel).values_list("seat")
    counted = stocks.annotate(drawn=Count("pk"), left=Count("pk", filter=spare))
    stock = {seat: (drawn, left) for seat, drawn, left in counted}
    seats = panel.seats.select_related("version").defer("version__weights").order_by("pk")
    judges = [Judge(None, _watches(panel, None, streams))] + [
        Judge(seat, _watches(panel, seat, streams), seat_state(seat)[0], *stock.get(seat.pk, ()))
        for seat in seats
    ]
    last = panel.evidence.values_list("created_at", flat=True).last()
    return Report(panel, why_not_serving(panel), about_seats(panel), judges, last)


def _watches(panel: Panel, seat: Seat | None, streams: dict[Key, Stream]) -> list[Watch]:
    by_stratum: dict[str, list[Detector]] = defaultdict(list)
    for detector in detectors_of(panel, seat):
        by_stratum[detector.stratum].append(detector)

    def heard(detector: Detector) -> Stream:
        key = (seat.pk if seat else None, detector.source.value, detector.stratum)
        return streams.get(key, Stream([], []))

    return [
        Watch(name, some[0].p0, some[0].alarm_line, {one.source.value: heard(one) for one in some})
        for name, some in sorted(by_stratum.items(), key=lambda item: item[0] == GOLD_KEEPS)
    ]


def _streams(panel: Panel) -> dict[Key, Stream]:
    """A panel may have tens of thousands of steps, so of each only two numbers are read."""
    steps = panel.evidence.order_by(*STREAM)
    with snapshot():
        lengths = list(steps.values_list(*STREAM).annotate(Count("pk")))
        in_order = steps.order_by(*STREAM, "number").values_list("wealth", "missed")
        # Django would take longer to convert each row than the database takes to read it.
        rows = rows_of(*in_order.query.sql_with_params(), prepare=False)
    wealth, missed = list(zip(*rows, strict=True)) or ((), ())
    starts = Evidence.objects.filter(
        unindexed(Q(panel=panel)), pk__in=Alarm.objects.values("drift_start")
    )
    drifts = {(one.seat_id, one.source, one.stratum): one.number for one in starts}
    streams, start = {}, 0
    for seat, source, stratum, length in lengths:
        key, own = (seat, source, stratum), slice(start, start + length)
        streams[key], start = Stream(wealth[own], missed[own], drifts.get(key)), own.stop
    return streams
