from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from accounts.models import Project
from audits.models import Alarm, Audit, Evidence, LotRecord
from batches.models import Batch, Delivery, Intake
from batches.states import SHELVED
from contests.models import Panel
from jobs.planning import unindexed
from records.models import Record
from reviews.models import Review

WHOLE_PANEL = "panel"


@dataclass(frozen=True)
class Misses:
    missed: int
    audited: int


def misses(panel: Panel) -> dict[tuple[str, str], Misses]:
    """Misses in fresh audits, by judge (a version's digest, or WHOLE_PANEL) and stratum."""
    streams = panel.evidence.exclude(intake=None).values_list("seat__version__digest", "stratum")
    counts = streams.annotate(misses=Count("pk", filter=Q(missed=True)), audits=Count("pk"))
    return {(judge or WHOLE_PANEL, name): Misses(*both) for judge, name, *both in counts}


def panel_misses(panel: Panel) -> dict[str, Misses]:
    """Those of the panel as a whole, by stratum."""
    steps = panel.evidence.filter(seat=None).exclude(intake=None).values_list("stratum")
    counts = steps.annotate(misses=Count("pk", filter=Q(missed=True)), audits=Count("pk"))
    return {name: Misses(*both) for name, *both in counts}


def gate_misses(batches: Iterable[Batch]) -> Misses:
    """Of the audited episodes that a gate would have dropped, those that an expert kept."""
    found = gate_misses_by_batch(batches).values()
    return Misses(sum(one.missed for one in found), sum(one.audited for one in found))


def gate_misses_by_batch(batches: Iterable[Batch]) -> dict[int, Misses]:
    """By the id of each batch that has such an audit."""
    # Gates fail few, so those are found first, and not every episode of these batches.
    dropped = Intake.objects.filter(pk__in=Audit.objects.filter(failed_gates=True).values("intake"))
    kinds = dropped.filter(unindexed(Q(batch__in=batches))).values_list("batch")
    counts = kinds.annotate(kept=Count("pk", filter=Q(audit__verdict="keep")), all=Count("pk"))
    return {batch: Misses(*both) for batch, *both in counts}


def alarms_in(project_id: int) -> QuerySet[Alarm]:
    return Alarm.objects.filter(panel__round__rubric__project=project_id)


def alarms_after(delivery: Delivery) -> QuerySet[Alarm]:
    """Those on a signed delivery's panels since it was signed."""
    judged = delivery.intakes.filter(panel=OuterRef("panel"))
    return alarms_in(delivery.project_id).filter(Exists(judged), record__gt=delivery.record_id)


def records_about(intakes: QuerySet[Intake]) -> QuerySet[Record]:
    """The alarms on these episodes' panels, and their releases."""
    alarms = Alarm.objects.filter(panel__in=intakes.values("panel"))
    deliveries = Delivery.objects.filter(pk__in=intakes.values("delivery"))
    lots = LotRecord.objects.filter(batch__in=intakes.values("batch"))
    return Record.objects.filter(
        Q(pk__in=alarms.values("record"))
        | Q(pk__in=deliveries.values("record"))
        | Q(pk__in=lots.values("record"))
    )


def misses_of(project: Project) -> QuerySet[Evidence]:
    """The misses that may be shown. One gives away a vote, so it waits while experts may judge."""
    undecided = Intake.objects.filter(
        ~SHELVED, unindexed(Q(decision__isnull=True)), episode=OuterRef("episode")
    )
    asked = Review.objects.filter(episode=OuterRef("episode"), outcome=None, withdrawn=False)
    misses = Evidence.objects.filter(panel__round__rubric__project=project, missed=True)
    settled = misses.filter(~Exists(asked), ~Exists(undecided))
    return settled.select_related("episode", "intake__batch").order_by("-pk")
