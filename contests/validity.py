"""Whether a certificate is void, why, and whether what it proved still holds."""

from dataclasses import dataclass

from django.db.models import QuerySet

from contests.models import Panel, Voiding
from contests.seating import Seating, seating
from evaluators.models import ERASED
from evaluators.queries import is_installed
from jobs.prepared import prepared
from jobs.reading_once import read_once_per_group
from records.models import Record
from reviews.agreement import agree
from reviews.models import Gold, Pool
from reviews.queries import current_gold
from rubrics.queries import rubric_in_use

Cause = Voiding.Cause


@dataclass(frozen=True)
class Void:
    cause: Cause
    # None until a sweep has signed it.
    record: Record | None

    @property
    def why(self) -> str:
        return str(self.cause.label)

    @property
    def claim_holds(self) -> bool:
        """Whether the bounds still cover the decisions that the panel has made."""
        return self.cause != Cause.GOLD_CORRECTED


def void_of(panel: Panel) -> Void | None:
    """The gravest reason that a panel's certificate is void today, if it has one that is."""
    if panel.certificate is None:
        return None
    cause = why_stopped(panel) or (Cause.NO_SESSIONS if panel.lacks_sessions else None)
    if cause is None:
        in_use = rubric_in_use(panel.round.rubric.project)
        if in_use is None or in_use.terms == panel.round.rubric.terms:
            return None
        cause = Cause.RUBRIC_CHANGED
    signed = panel.voidings.filter(cause=cause).select_related("record").first()
    return Void(cause, signed.record if signed else None)


def why_stopped(panel: Panel, left: Seating | None = None) -> Cause | None:
    """Why a panel may not decide even under the rubric that it was seated for."""
    left = left or seating(panel)
    if _rests_on_wrong_gold(panel):
        return Cause.GOLD_CORRECTED
    if not left.decides:
        last = max(left.changes, key=lambda record: record.index)
        gone = any(seat.builder_left and seat.unseated == last for seat in left.unseated)
        return Cause.BUILDER_LEFT if gone else Cause.AUDITS
    if any(seat.version.code == ERASED for seat in left.seated):
        return Cause.ERASED
    if not all(is_installed(seat.version) for seat in left.seated):
        return Cause.UPGRADE
    return None


@read_once_per_group
def _rests_on_wrong_gold(panel: Panel) -> bool:
    """Whether a correction changed its sealed gold. Once signed, changing it back mends nothing."""
    corrected = _corrected_sealed_gold(panel.round_id)
    if corrected and panel.voidings.filter(cause=Cause.GOLD_CORRECTED).exists():
        return True
    for old in corrected:
        rubric = panel.round.rubric
        new = current_gold(rubric).get(episode=old.episode_id).judgment.answer
        if not agree(old.judgment.answer, new, rubric.definition):
            return True
    return False


@prepared
def _corrected_sealed_gold(round_id: int) -> QuerySet[Gold]:
    sealed = Gold.objects.filter(rounds__round=round_id, rounds__pool=Pool.SEALED)
    return sealed.filter(successor__isnull=False)
