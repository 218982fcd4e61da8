"""A batch's gold: drawing it, freezing it, and correcting it."""

from dataclasses import dataclass
from typing import Literal

from django.db import transaction
from django.db.models import QuerySet

from accounts.models import User
from batches.facts import ADVANCE
from batches.gold_order import GoldOrder
from batches.models import Batch, Intake
from batches.transitions import draw_for_gold
from checks.models import Measured
from jobs.actions import enqueue
from judgments.actions import Refused, ensure_valid
from judgments.models import Judgment, Source
from reviews.actions import count_as_drawn
from reviews.desk import ensure_reasoned
from reviews.gold import freeze, pool_of
from reviews.models import Gold, Pool, Review
from reviews.queries import current_gold
from rubrics.answers import Answer


@dataclass(frozen=True)
class Draw:
    count: int
    # The kind of episode that cut it short: what lies beyond one would be no random sample.
    stopped_at: Literal["recalled", "worst_first"] | None = None


@transaction.atomic
def draw_gold(batch: Batch, count: int) -> Draw:
    """Send experts the next episodes of the keyed order, whatever a panel says."""
    batch.rubric.project.lock()
    order = GoldOrder(batch)
    drawn = order.with_reviews(order.unsettled.filter(drawn=False))[:count]
    for intake, review in drawn:
        draw_for_gold(intake)
        if review and review.purpose == Review.Purpose.NO_PANEL:
            Review.objects.filter(pk=review.pk).update(purpose=Review.Purpose.GOLD)
        elif review:
            count_as_drawn(review)
        elif intake.gates == Intake.Gates.PASSED:
            enqueue(ADVANCE, [intake.pk], project=batch.rubric.project_id)
    if len(drawn) == count or order.end is None:
        return Draw(len(drawn))
    was_chosen = order.chosen.filter(pk=order.end.pk).exists()
    return Draw(len(drawn), stopped_at="worst_first" if was_chosen else "recalled")


@transaction.atomic
def freeze_finished_prefix(batch: Batch, *, actor: User | None) -> int:
    """Freeze the labelled prefix of the random order, and return how many labels that adds.

    What the customer had done worst first is frozen too, where it falls in the training pool.
    """
    batch.rubric.project.lock()
    order, rubric = GoldOrder(batch), batch.rubric
    if not order.has_new_labels:
        return 0
    drawn = _outcomes(order, order.finished)
    chosen = [
        j for j in _outcomes(order, order.chosen) if pool_of(j.episode, rubric) == Pool.TRAINING
    ]
    return sum(
        len(freeze(judgments, rubric=rubric, source=f"experts, {how}", actor=actor))
        for how, judgments in (("in random order", drawn), ("worst first", chosen))
    )


@transaction.atomic
def freeze_finished_audits(batch: Batch) -> int:
    batch.rubric.project.lock()
    order, source = GoldOrder(batch, audits_only=True), "experts, in fresh audits"
    judgments = _outcomes(order, order.finished)
    return len(freeze(judgments, rubric=batch.rubric, source=source, actor=None))


@transaction.atomic
def correct_gold(gold: Gold, answer: Answer, *, actor: User) -> Gold:
    """Supersede wrong gold, and the decision that followed it."""
    episode, rubric = gold.episode, gold.judgment.rubric
    rubric.project.lock()
    if not current_gold(rubric).filter(pk=gold.pk).exists():
        raise Refused("This gold has been corrected meanwhile. Look at it again.")
    if not Measured.objects.filter(episode=episode).exists():
        raise Refused("This episode has not been measured yet. Correct it once it has.")
    ensure_reasoned(answer)
    ensure_valid(answer, episode, rubric)
    judgment = Judgment.objects.create(
        episode=episode,
        rubric=rubric,
        source=Source.EXPERT,
        judge=str(actor.public_id),
        verdict=answer.verdict,
        content=answer.model_dump(mode="json"),
    )
    intake = episode.intakes.get(rubric=rubric)
    episode.reviews.create(
        rubric=rubric,
        purpose=Review.Purpose.CORRECTION,
        outcome=judgment,
        then=ADVANCE,
        subject=intake.pk,
    )
    [corrected] = freeze(
        [judgment], rubric=rubric, source="a correction", actor=actor, random=gold.random
    )
    enqueue(ADVANCE, [intake.pk], project=rubric.project_id)
    return corrected


def _outcomes(order: GoldOrder, intakes: QuerySet[Intake]) -> list[Judgment]:
    reviews = (review for _, review in order.with_reviews(intakes))
    return [review.outcome for review in reviews if review and review.outcome]
