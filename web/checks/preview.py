"""All that tuning a check would change in a project, told before it is done."""

from dataclasses import dataclass
from typing import Self

from django.db.models import Q

from batches.actions import is_in_a_release
from batches.models import JUDGED_BY, Batch, Decision, Intake, IntakeSummary
from batches.rubric_costs import count_proofs_lost
from batches.states import CURRENT
from batches.stored_totals import grouped, rows_with
from batches.tuning import Reach, reach_of
from batches.tuning_effects import Effects, effects_of
from contests.queries import current_panel
from contests.voiding import consequences
from reviews.queries import usable_gold
from rubrics.check_ids import CheckId
from rubrics.models import RubricVersion
from rubrics.schema import Rubric
from rubrics.standards import version_for
from web.rubric.preview import difference


@dataclass(frozen=True)
class Preview:
    version: RubricVersion
    diff: list[tuple[str, str]]
    reach: Reach
    effects: Effects
    # Of the episodes in the batches that follow.
    episodes: int
    by_people: int
    by_panel: int
    released: int
    gold: int
    # What becomes of seats and contests.
    seats: list[str]
    is_certified: bool
    waits_for_release: bool

    @classmethod
    def of(cls, draft: Rubric, check: CheckId, in_use: RubricVersion) -> Self:
        project, reach = in_use.project, reach_of(draft, in_use)
        version = version_for(draft, project, inferred=in_use.inferred)
        following = Q(batch__in=reach.following)
        by = dict(grouped(rows_with(project).filter(following), "decided_by"))
        intakes = Intake.objects.filter(CURRENT, batch__in=reach.following)
        return cls(
            version=version,
            diff=difference(in_use.definition, draft),
            reach=reach,
            effects=effects_of(draft, check, reach.following),
            episodes=sum(by.values()),
            by_people=sum(by.get(who, 0) for who in (*JUDGED_BY, IntakeSummary.CUSTOMER)),
            by_panel=by.get(Decision.By.PANEL, 0),
            released=count_proofs_lost(project, version, following),
            gold=usable_gold(version).count(),
            seats=consequences(draft, project, inferred=in_use.inferred),
            is_certified=bool((panel := current_panel(in_use)) and panel.certificate),
            waits_for_release=is_in_a_release(intakes),
        )

    @property
    def paused(self) -> list[Batch]:
        return [batch for batch in self.reach.following if batch.state == Batch.State.PAUSED]
