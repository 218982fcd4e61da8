"""What audits have left of a panel. An unseated member abstains for good, and quorums stay."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import QuerySet

from contests.models import Panel, Seat
from contests.statistics.consensus import Quorums, consensus
from jobs.locks import lock
from jobs.prepared import prepared
from jobs.reading_once import forget_groups_answers, read_once, read_once_per_group
from judgments.models import Judgment
from records.models import Record


@dataclass(frozen=True)
class Seating:
    seated: list[Seat]
    unseated: list[Seat]
    # A side is None if it was never on, was turned off, or is now out of reach.
    quorums: Quorums
    changes: list[Record]

    @property
    def decides(self) -> bool:
        return bool(self.quorums.keep or self.quorums.drop)

    def counted(self, votes: Iterable[Judgment]) -> list[Judgment]:
        members = {seat.version.digest for seat in self.seated}
        return [vote for vote in votes if vote.judge in members]

    def consensus(self, votes: Iterable[Judgment]) -> str | None:
        return consensus([vote.verdict for vote in self.counted(votes)], self.quorums)


@read_once
def seating(panel: Panel) -> Seating:
    seats = _seats(panel.pk)
    for seat in seats:
        seat.panel = panel
    seated = [seat for seat in seats if seat.unseated_id is None]
    chosen = panel.selection.quorums

    def left(quorum: int | None, off: Record | None) -> int | None:
        return quorum if quorum and not off and quorum <= len(seated) else None

    changes = (panel.keep_off, panel.drop_off, *(seat.unseated for seat in seats))
    return Seating(
        seated=seated,
        unseated=[seat for seat in seats if seat not in seated],
        quorums=Quorums(left(chosen.keep, panel.keep_off), left(chosen.drop, panel.drop_off)),
        changes=[record for record in changes if record],
    )


def lock_panel(panel_id: int) -> Panel:
    """Lock a panel to change it, and read it afresh, so that nobody acts on old news."""
    lock("panel", panel_id)
    return _panel(panel_id)[0]


@read_once_per_group
def hold_panel(panel_id: int) -> Panel:
    """As `lock_panel`, to ask for its votes or count them, which many may do at once."""
    lock("panel", panel_id, shared=True)
    forget_groups_answers()
    return _panel(panel_id)[0]


def lock_panels(project_id: int) -> None:
    """Lock all a project's panels, since an alarm can reach every one that a version sits on."""
    panels = Panel.objects.filter(round__rubric__project=project_id).order_by("pk")
    for panel_id in panels.values_list("pk", flat=True):
        lock("panel", panel_id)


@prepared
def _panel(pk: int) -> QuerySet[Panel]:
    return Panel.objects.filter(pk=pk)


@read_once_per_group
@prepared
def _seats(panel_id: int) -> QuerySet[Seat]:
    seats = Seat.objects.filter(panel=panel_id).select_related("version").order_by("pk")
    return seats.defer("version__weights", "version__setup")
