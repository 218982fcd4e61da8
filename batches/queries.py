from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from accounts.models import Project
from batches.models import Batch, Delivery, Intake, IntakeSummary
from episodes.models import Episode


@dataclass(frozen=True)
class Tally:
    """How many episodes have each verdict, by who decided."""

    counts: Counter[tuple[str, str]]

    @property
    def total(self) -> int:
        return self.counts.total()

    def of(self, verdict: str) -> int:
        return sum(n for (said, _), n in self.counts.items() if said == verdict)

    def by(self, who: str) -> int:
        return sum(n for (_, decider), n in self.counts.items() if decider == who)


def tally(intakes: QuerySet[Intake]) -> Tally:
    rows = intakes.values_list("decision__verdict", "decision__decided_by").annotate(Count("pk"))
    return Tally(Counter({(verdict or "pending", by or ""): n for verdict, by, n in rows}))


def batches_of(project: Project) -> QuerySet[Batch]:
    return Batch.objects.filter(rubric__project=project).select_related("rubric").order_by("-pk")


def unreplaced_intakes(batch: Batch) -> QuerySet[Intake]:
    """Its intakes whose recordings are not replaced. Unlike `CURRENT`, it includes the shelved."""
    replaced = Episode.objects.filter(project=batch.rubric.project_id, replaced=True)
    return batch.intakes.exclude(episode__in=replaced.values("pk"))


def replaced_in(batches: Iterable[Batch]) -> QuerySet[IntakeSummary, Any]:
    """The ids of their replaced episodes, found without reading the others."""
    gone = IntakeSummary.objects.filter(
        batch__in=batches, current=False, intake__episode__replaced=True
    )
    return gone.values("intake__episode")


def set_aside_in(batches: Iterable[Batch]) -> Q:
    """Among their intakes, those that are not `CURRENT`, found without reading the others."""
    return Q(pk__in=IntakeSummary.objects.filter(batch__in=batches, current=False).values("pk"))


def batches_delivered(delivery: Delivery) -> QuerySet[Batch]:
    """Those that have an episode in it, found without reading its episodes."""
    ours = Intake.objects.filter(batch=OuterRef("pk"), delivery=delivery)
    return Batch.objects.filter(Exists(ours), rubric__project=delivery.project_id).order_by("pk")
