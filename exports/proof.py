"""What proves some episodes' decisions, and what has weakened that since."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import Count, Q, QuerySet

from audits.models import Alarm, Release
from audits.release.status import is_weaker, statement_of
from batches.models import Batch, Decision, Intake, IntakeSummary
from contests.models import Panel
from contests.validity import Void, void_of
from records.models import Record
from records.releases import WHOLE_DELIVERY, about_amendments
from records.voids import about_void


@dataclass(frozen=True)
class Released:
    """A signed release, as it bears on some episodes."""

    public_id: UUID
    record: Record
    episodes: int
    statement: str
    weaker: bool
    # How many of its delivery are kept today, and how many of those are among these episodes.
    kept: int
    kept_here: int
    # Since it was signed: the episodes recalled or decided again, and the alarms on its panels.
    amended: int
    alarms: int

    def qualifications(self) -> list[str]:
        """What a buyer must know beside its statement."""
        lines = []
        if self.kept_here < self.kept:
            part = f"Only {self.kept_here:,} of its {self.kept:,} kept episodes are here."
            lines.append(f"{part} {WHOLE_DELIVERY}")
        return lines + about_amendments(self.amended, self.alarms)

    def describe(self) -> list[str]:
        kind = "weaker release" if self.weaker else "release"
        named = f"The {kind} in record {self.record.index}, of {self.episodes:,} episodes"
        return [f"{named}, says: {self.statement}", *self.qualifications()]


def about_proof(summaries: QuerySet[IntakeSummary]) -> list[str]:
    """What these episodes' releases say, and which certificates of their batches are void."""
    voids = voids_in(batches_in(summaries)).items()
    said = [line for release in releases_among(summaries) for line in release.describe()]
    return [*said, *(about_void_of(panel, void) for panel, void in voids)]


def about_unproved(count: int) -> list[str]:
    said = f"Included, though only a panel kept them and nothing proves it: {count:,}."
    return [said] if count else []


def batches_in(summaries: QuerySet[IntakeSummary]) -> list[Batch]:
    return list(Batch.objects.filter(pk__in=summaries.values("batch").distinct()).order_by("pk"))


def releases_among(summaries: QuerySet[IntakeSummary]) -> list[Released]:
    """The signed releases whose deliveries hold any of these episodes, oldest first."""
    delivered = summaries.filter(intake__delivery__record__isnull=False)
    kept = Count("pk", filter=Q(verdict="keep"))
    kept_here = dict(delivered.values_list("intake__delivery").annotate(kept=kept))
    releases = Release.objects.filter(delivery__in=kept_here).select_related("delivery__record")
    return [_released(one, kept_here[one.delivery_id]) for one in releases.order_by("pk")]


def _released(release: Release, kept_here: int) -> Released:
    record, intakes = release.delivery.record, release.delivery.intakes
    assert record is not None
    # A log's records have rising ids, so none of them need be read.
    since = Q(record__gt=record.pk, restates=None) | Q(recall__gt=record.pk)
    amendments = Decision.objects.filter(since, intake__delivery=release.delivery)
    alarms = Alarm.objects.filter(record__gt=record.pk, panel__in=intakes.values("panel"))
    return Released(
        public_id=release.public_id,
        record=record,
        episodes=release.delivery.size,
        statement=statement_of(release),
        weaker=is_weaker(release),
        kept=intakes.filter(summary__verdict="keep").count(),
        kept_here=kept_here,
        amended=amendments.values("intake").distinct().count(),
        alarms=alarms.count(),
    )


def voids_in(batches: list[Batch]) -> dict[Panel, Void]:
    """The void certificates that covered some of these batches."""
    judged = Intake.objects.filter(batch__in=batches, certified=True).values("panel").distinct()
    panels = Panel.objects.filter(pk__in=judged).order_by("pk")
    return {panel: void for panel in panels if (void := void_of(panel))}


def about_void_of(panel: Panel, void: Void) -> str:
    assert panel.round.record is not None
    return about_void(panel.round.record.index, void.why, claim_holds=void.claim_holds)
