"""What proves some episodes' decisions, and what has weakened that since."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from accounts.models import Project
from audits.models import Release
from audits.queries import alarms_after
from audits.release.status import is_weaker, releases_of, statement_of
from batches.counting import count_by_first, count_in
from batches.models import Batch, Decision, Delivery, Intake, IntakeSummary
from batches.queries import batches_delivered
from contests.models import Panel
from contests.validity import Void, void_of
from jobs.planning import unindexed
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


def about_proof(
    summaries: QuerySet[IntakeSummary], releases: list[Released] | None = None
) -> list[str]:
    """What these episodes' releases say, and which certificates of their batches are void."""
    voids = voids_in(batches_in(summaries)).items()
    releases = releases_among(summaries) if releases is None else releases
    said = [line for release in releases for line in release.describe()]
    return [*said, *(about_void_of(panel, void) for panel, void in voids)]


def about_unproved(count: int) -> list[str]:
    said = f"Included, though only a panel kept them and nothing proves it: {count:,}."
    return [said] if count else []


def batches_in(summaries: QuerySet[IntakeSummary]) -> list[Batch]:
    """For summaries of one project."""
    ours = Batch.objects.filter(rubric__project__in=summaries.values("project")[:1])
    return list(ours.filter(Exists(summaries.filter(batch=OuterRef("pk")))).order_by("pk"))


def releases_among(summaries: QuerySet[IntakeSummary]) -> list[Released]:
    """The signed releases whose deliveries hold any of these episodes, oldest first."""
    first = summaries.select_related("project").first()
    return releases_holding(first.project, Q(pk__in=summaries.values("pk"))) if first else []


def releases_holding(project: Project, chosen: Q) -> list[Released]:
    """As `releases_among`, for the summaries that meet a condition."""
    signed = releases_of(project).exclude(delivery__record=None).order_by("pk")
    counted = ((release, _split(release.delivery, project, chosen)) for release in signed)
    return [
        _released(release, kept_here, kept_here + kept_elsewhere)
        for release, (kept_here, others_here, kept_elsewhere) in counted
        if kept_here or others_here
    ]


def _split(delivery: Delivery, project: Project, chosen: Q) -> list[int]:
    """Of its episodes: those chosen and kept, the others chosen, and the others kept."""
    batches = list(batches_delivered(delivery).values_list("pk", flat=True))
    # A delivery holds nearly all of its batches. In this form an index finds the rest.
    intakes = Intake.objects.filter(batch__in=batches).values("pk")
    outside = intakes.filter(delivery=None).union(
        intakes.filter(delivery__lt=delivery.pk), intakes.filter(delivery__gt=delivery.pk)
    )
    kept, inside = Q(verdict="keep"), Q(batch__in=batches) & ~Q(pk__in=outside)
    kinds = [chosen & kept, chosen, kept]
    gone = IntakeSummary.objects.filter(
        unindexed(Q(intake__delivery=delivery)), batch__in=batches, current=False
    )
    pairs = zip(count_by_first(project, inside, kinds), count_in(gone, kinds), strict=True)
    return list(map(sum, pairs))[:-1]


def _released(release: Release, kept_here: int, kept: int) -> Released:
    record = release.delivery.record
    assert record is not None
    # A log's records have rising ids, so none of them need be read.
    decided = Decision.objects.filter(record__gt=record.pk).exclude(restates__isnull=False)
    recalled = Decision.objects.filter(recall__gt=record.pk).values("intake")
    since = Intake.objects.filter(pk__in=decided.values("intake").union(recalled))
    return Released(
        public_id=release.public_id,
        record=record,
        episodes=release.delivery.size,
        statement=statement_of(release),
        weaker=is_weaker(release),
        kept=kept,
        kept_here=kept_here,
        amended=since.aggregate(n=Count("pk", filter=Q(delivery=release.delivery)))["n"],
        alarms=alarms_after(release.delivery).count(),
    )


def voids_in(batches: list[Batch]) -> dict[Panel, Void]:
    """The void certificates that covered some of these batches."""
    judged = Intake.objects.filter(batch__in=batches, certified=True).values("panel").distinct()
    panels = Panel.objects.filter(pk__in=judged).order_by("pk")
    return {panel: void for panel in panels if (void := void_of(panel))}


def about_void_of(panel: Panel, void: Void) -> str:
    assert panel.round.record is not None
    return about_void(panel.round.record.index, void.why, claim_holds=void.claim_holds)
