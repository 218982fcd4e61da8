"""A batch's lots, and the spot check that each would get."""

from dataclasses import dataclass
from functools import cached_property

from django.db.models import Q, QuerySet

from audits.models import Alarm, SpotCheck
from audits.statistics import chance_of_passing, sample_size
from batches.models import Batch, Decision, Intake
from batches.states import State
from contests.statistics.consensus import KEEP
from judgments.models import RULINGS

KEPT = Q(decision__decided_by=Decision.By.PANEL, decision__verdict=KEEP)
UNVOTED = Q(
    decision=None, voted_keep=None, gates__in=[Intake.Gates.UNMEASURED, Intake.Gates.PASSED]
)
SHELVED = Q(state=State.SHELVED) & (KEPT | Q(decision=None))
AUDITED = Q(audited=True, voted_keep=True) & (
    Q(decision=None)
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
        return self.batch.intakes.filter(lot=self.number, episode__replaced=False)

    @cached_property
    def check(self) -> SpotCheck | None:
        return self.batch.spot_checks.filter(lot=self.number).first()

    @property
    def limit(self) -> float:
        return self.batch.rubric.definition.audits.release_limit

    @property
    def pending(self) -> QuerySet[Intake]:
        return self.intakes.filter(decision=None)

    @property
    def unvoted(self) -> QuerySet[Intake]:
        """Episodes that a panel may yet keep. The draw waits for them."""
        return self.intakes.filter(UNVOTED)

    @property
    def obstacle(self) -> str | None:
        """Why it cannot be drawn now."""
        shelved = self.intakes.filter(SHELVED).exists()
        return obstacle_to(shelved=shelved, unvoted=self.unvoted.count())

    @property
    def kept(self) -> QuerySet[Intake]:
        """What the panel's Keep stands on today."""
        return self.intakes.filter(KEPT)

    @property
    def audited(self) -> QuerySet[Intake]:
        """Fresh audits that the votes kept: a sample already drawn.

        A recall cuts where the audits' misses begin, so those that it leaves are no fair sample.
        """
        if Alarm.objects.filter(panel__in=self.intakes.values("panel")).exists():
            return self.intakes.none()
        return self.intakes.filter(AUDITED)

    @cached_property
    def population(self) -> int:
        return self.kept.count() + self.audited.count()

    @cached_property
    def sample_size(self) -> int:
        return max(sample_size(self.population, self.limit), self.audited.count())

    def chance_of_passing(self, share: float) -> float:
        """If this share of what the votes kept is critical."""
        return chance_of_passing(self.population, self.sample_size, self.limit, share)

    @property
    def is_released(self) -> bool:
        return bool(self.check and self.check.release_id) and not self.pending.exists()


def obstacle_to(*, shelved: bool, unvoted: int) -> str | None:
    if shelved:
        return "Its episodes have since been submitted under another rubric version."
    return f"Episodes that still await votes or experts: {unvoted:,}." if unvoted else None


def lots_of(batch: Batch) -> list[Lot]:
    numbers = batch.intakes.order_by("lot").values_list("lot", flat=True).distinct()
    return [Lot(batch, number) for number in numbers]


def is_released(batch: Batch) -> bool:
    return all(lot.is_released for lot in lots_of(batch))
