"""A batch's gold: drawing it, freezing it, and correcting it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from accounts.models import User
from batches.facts import ADVANCE
from batches.models import Batch, Intake
from checks.models import Measured
from jobs.actions import owe
from judgments.actions import Refused, ensure_valid
from judgments.models import Judgment, Source
from reviews.actions import count_as_drawn
from reviews.desk import ensure_reasoned
from reviews.gold import freeze, pool_of
from reviews.models import Gold, Pool, Review, Skip
from reviews.queries import current_gold, judgments_of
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
    drawn = 0
    for intake, review in _not_yet_gold(batch):
        if drawn == count:
            break
        if Review.Purpose.RECALL in (intake.sent_for, review and review.purpose):
            return Draw(drawn, stopped_at="recalled")
        if review and _was_chosen(review) and _must_speak_for_later(batch):
            return Draw(drawn, stopped_at="worst_first")
        if intake.drawn or (review and (_was_chosen(review) or _is_random_word(review))):
            continue
        drawn += 1
        Intake.objects.filter(pk=intake.pk).update(drawn=True)
        if review and review.purpose == Review.Purpose.NO_PANEL:
            Review.objects.filter(pk=review.pk).update(purpose=Review.Purpose.GOLD)
        elif review:
            count_as_drawn(review)
        elif intake.gates == Intake.Gates.PASSED:
            owe(ADVANCE, [intake.pk], project=batch.rubric.project_id)
    return Draw(drawn)


@transaction.atomic
def freeze_finished_prefix(batch: Batch, *, actor: User | None) -> int:
    """Experts take a batch in a keyed random order, so any finished prefix is a random draw.

    It passes over what does not play, and what the customer had done worst first, which may only
    train. Returns how many it froze.
    """
    batch.rubric.project.lock()
    drawn, chosen = [], []
    unbroken = True
    for intake, review in _not_yet_gold(batch):
        if review and _was_chosen(review):
            if review.outcome and pool_of(intake.episode, batch.rubric) == Pool.TRAINING:
                chosen.append(review.outcome)
            unbroken &= not _must_speak_for_later(batch)
        elif review and review.outcome and review.random:
            drawn += [review.outcome] if unbroken else []
        elif unbroken:
            unbroken = bool(review and _does_not_play(review))
    return sum(
        len(freeze(judgments, rubric=batch.rubric, source=f"experts, {order}", actor=actor))
        for order, judgments in (("in random order", drawn), ("worst first", chosen))
    )


@transaction.atomic
def freeze_finished_audits(batch: Batch) -> int:
    """Fresh audits are a random draw of their own, and so is any finished prefix of them."""
    batch.rubric.project.lock()
    judgments = []
    for _, review in _not_yet_gold(batch, audited=True):
        if review and review.outcome and review.random:
            judgments.append(review.outcome)
        elif not (review and _does_not_play(review)):
            break
    source = "experts, in fresh audits"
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
    [corrected] = freeze([judgment], rubric=rubric, source="a correction", actor=actor)
    owe(ADVANCE, [intake.pk], project=rubric.project_id)
    return corrected


def drawable(batch: Batch) -> QuerySet[Intake]:
    """The episodes that are not gold, and that no gate has set aside."""
    frozen = current_gold(batch.rubric).filter(episode=OuterRef("episode"))
    gates = [Intake.Gates.PASSED, Intake.Gates.UNMEASURED]
    return batch.intakes.filter(~Exists(frozen), episode__replaced=False, gates__in=gates)


def _not_yet_gold(batch: Batch, **among: bool) -> Iterator[tuple[Intake, Review | None]]:
    """In the keyed order, each with its latest review."""
    intakes = drawable(batch).filter(**among)
    reviews = Review.objects.filter(
        episode__in=intakes.values("episode"),
        rubric__standard=batch.rubric.standard,
        withdrawn=False,
    )
    latest = {r.episode_id: r for r in reviews.select_related("outcome").order_by("pk")}
    for intake in intakes.select_related("episode").order_by("position"):
        yield intake, latest.get(intake.episode_id)


def _was_chosen(review: Review) -> bool:
    return review.purpose == Review.Purpose.NO_PANEL and not review.random


def _must_speak_for_later(batch: Batch) -> bool:
    """A batch without its worst is all that a panel will see of it, but is unlike later ones."""
    return batch.rubric.rubric.gold.scope == "groups"


def _is_random_word(review: Review) -> bool:
    return review.random and review.outcome_id is not None


def _does_not_play(review: Review) -> bool:
    broken = review.skips.filter(standing=True, cause=Skip.Cause.PLAYBACK)
    return broken.exists() and not judgments_of(review).exists()
