"""Episodes that nobody's Keep can decide, since there is nothing to keep."""

from django.db.models import Q, QuerySet

from batches.facts import Facts
from batches.models import Intake
from batches.states import CURRENT, State
from judgments.models import Judgment


def unkeepable(intakes: QuerySet[Intake]) -> dict[int, str]:
    """Why each of these intakes cannot be kept, by its id, for those that cannot."""
    suspect = Q(gates=Intake.Gates.FAILED) | Q(summary__duration_s=0)
    measured = intakes.filter(suspect, CURRENT).exclude(state=State.UNMEASURED)
    rows = measured.select_related("episode", "rubric")
    return {intake.pk: why for intake in rows if (why := Facts(intake).why_unkeepable)}


def about_refused_keeps(intakes: QuerySet[Intake]) -> list[str]:
    """A sentence for the customer, if someone said Keep of such an episode."""
    kept = Judgment.objects.filter(verdict="keep").values("episode")
    causes = unkeepable(intakes.filter(episode__in=kept))
    if not causes:
        return []
    first = intakes.get(pk=min(causes))
    return [
        f"Not kept, whatever their labels say, since a stream has no data: {len(causes):,}, "
        f"such as {first.episode.name}. {causes[first.pk]}"
    ]
