"""One stream of audits, and the level that it is held to."""

from dataclasses import dataclass

from django.db.models import QuerySet

from audits.models import Evidence
from audits.statistics import threshold
from contests.models import Panel, Seat
from contests.statistics.pools import GOLD_KEEPS


@dataclass(frozen=True)
class Detector:
    panel: Panel
    # None for the panel as a whole, which only fresh audits reach.
    seat: Seat | None
    source: Evidence.Source
    stratum: str

    @property
    def evidence(self) -> QuerySet[Evidence]:
        stream = self.panel.evidence.filter(
            seat=self.seat, source=self.source, stratum=self.stratum
        )
        return stream.order_by("number")

    @property
    def p0(self) -> float:
        return _levels(self.panel, self.seat)[self.stratum]

    @property
    def alarm_line(self) -> float:
        return threshold(len(detectors_of(self.panel, self.seat)))

    @property
    def is_watching(self) -> bool:
        """False for a class that the round did not test, and once its judge is stopped."""
        if self.stratum not in _levels(self.panel, self.seat):
            return False
        if self.seat:
            return self.seat.unseated_id is None
        return not (
            self.panel.drop_off_id if self.stratum == GOLD_KEEPS else self.panel.keep_off_id
        )


def detectors_of(panel: Panel, seat: Seat | None) -> list[Detector]:
    sources = list(Evidence.Source) if seat else [Evidence.Source.FRESH]
    return [
        Detector(panel, seat, source, name) for name in _levels(panel, seat) for source in sources
    ]


def _levels(panel: Panel, seat: Seat | None) -> dict[str, float]:
    """The miss rates allowed, by stratum: a seat's bounds on gold, or a panel's ceilings."""
    chosen, ceilings = panel.selection, panel.round.rubric.definition.ceilings
    if seat:
        return chosen.p0[seat.version.digest]
    drops = {GOLD_KEEPS: ceilings.false_drop} if chosen.false_drops else {}
    classes = panel.round.classes if chosen.false_accepts else ()
    return dict.fromkeys(classes, ceilings.false_accept) | drops
