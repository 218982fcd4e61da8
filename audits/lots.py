"""A batch's lots, and the spot check that each would get."""

from dataclasses import dataclass

from django.db.models import Q, QuerySet

from audits.models import Alarm
from batches.models import Batch, Decision, Intake
from batches.queries import unreplaced_intakes
from batches.states import PENDING, SHELVED
from contests.statistics.consensus import KEEP
from judgments.models import RULINGS

KEPT = Q(decision__decided_by=Decision.By.PANEL, decision__verdict=KEEP)
# Unlike `PENDING` it takes in shelved intakes, which hold up their lot while they are away.
UNDECIDED = Q(decision=None)
UNHEARD = UNDECIDED | Q(decision__decided_by=Decision.By.PANEL)
# A panel may yet keep these, so the draw waits for them.
UNVOTED = Q(PENDING, voted_keep=None, gates__in=[Intake.Gates.UNMEASURED, Intake.Gates.PASSED])
MOVED_AWAY = SHELVED & (KEPT | UNDECIDED)
AUDITED = Q(audited=True, voted_keep=True) & (
    UNDECIDED
    | Q(decision__decided_by=Decision.By.EXPERT)
    # A customer may overrule an audit once it is counted, but it stays in the sample.
    | Q(audit__isnull=False, decision__judgment__source__in=RULINGS)
)


@dataclass(frozen=True)
class Lot:
    batch: Batch
    number: int

    def __str__(self) -> str:
        return f"Lot {self.number} of batch {self.batch.name}"

    @property
    def intakes(self) -> QuerySet[Intake]:
        return unreplaced_intakes(self.batch).filter(lot=self.number)

    @property
    def limit(self) -> float:
        return self.batch.rubric.definition.audits.release_limit

    @property
    def pending(self) -> QuerySet[Intake]:
        return self.intakes.filter(UNDECIDED)

    @property
    def kept(self) -> QuerySet[Intake]:
        """The intakes whose decision is the panel's Keep."""
        return self.intakes.filter(KEPT)

    @property
    def audited(self) -> QuerySet[Intake]:
        """Fresh audits that the votes kept: a sample already drawn.

        A recall cuts where the audits' misses begin, so those that it leaves are no fair sample.
        """
        if Alarm.objects.filter(panel__in=self.intakes.values("panel")).exists():
            return self.intakes.none()
        return self.intakes.filter(AUDITED)


def lots_of(batch: Batch) -> list[Lot]:
    numbers = batch.intakes.order_by("lot").values_list("lot", flat=True).distinct()
    return [Lot(batch, number) for number in numbers]
