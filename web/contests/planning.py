"""The planner's answer for a batch, priced in labels and in its experts' time."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from batches.automation import gold_of, plan_for
from batches.models import Batch, Intake
from batches.queries import unreplaced_intakes
from contests.statistics.planner import Need, Plan
from judgments.queries import experts_judgments
from reviews.models import Gold
from reviews.queries import seconds_per_episode


@dataclass(frozen=True)
class Forecast:
    batch: Batch
    plan: Plan
    gold: list[Gold]

    @cached_property
    def seconds_per_label(self) -> float | None:
        return seconds_per_episode(experts_judgments(self.batch.rubric).exclude(assignment=None))

    @cached_property
    def unlabelled(self) -> int | None:
        """None in groups scope, where later batches bring more."""
        if self.batch.rubric.definition.gold.scope != "pool":
            return None
        return unreplaced_intakes(self.batch).filter(gates=Intake.Gates.PASSED).count() - len(
            self.gold
        )

    @property
    def needs(self) -> list[tuple[Need, float | None]]:
        """Each class and then the gold Keeps, with the expert hours that it lacks."""
        needs = (*self.plan.classes, self.plan.gold_keeps)
        return [(need, self._hours(need.further_labels)) for need in needs]

    @property
    def is_thin(self) -> bool:
        return self.plan.enough and any(need.have < need.for_power for need in self.plan.classes)

    @property
    def labels(self) -> int | None:
        """Labels are drawn at random and serve all classes, so the rarest sets the price."""
        priced = [need.further_labels or 0 for need in self.plan.shortfalls]
        return max(priced) if priced and all(priced) else None

    @property
    def hours(self) -> float | None:
        return self._hours(self.labels)

    def _hours(self, labels: int | None) -> float | None:
        return labels * self.seconds_per_label / 3600 if labels and self.seconds_per_label else None


def forecast(batch: Batch, newest: datetime | None) -> Forecast:
    gold = gold_of(batch, light=True)
    return Forecast(batch, plan_for(batch, gold, newest), gold)
