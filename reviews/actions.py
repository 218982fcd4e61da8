"""Asking experts for their word, and settling it from their judgments."""

from collections.abc import Iterable
from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.draws import uniform
from episodes.models import Episode
from jobs.actions import enqueue
from jobs.prepared import compiled, insert, update
from judgments.actions import assign, withdraw, withdraw_idle
from judgments.models import Assignment, Source
from judgments.queries import assignments_for, awaited, is_answered
from reviews.adjudication import adjudicate, wants_another
from reviews.experts import working_experts
from reviews.models import Review
from reviews.opinions import write_opinions
from reviews.queries import SETTLE, done_with, judgments_of
from rubrics.answers import Answer
from rubrics.models import RubricVersion

RANDOM = (Review.Purpose.NO_PANEL, Review.Purpose.AUDIT, Review.Purpose.GOLD)


@transaction.atomic(savepoint=False)
def request_review(
    episode: Episode,
    *,
    rubric: RubricVersion,
    purpose: Review.Purpose,
    then: str,
    subject: int,
    priority: int = 0,
) -> Review:
    review = Review(
        episode=episode,
        rubric=rubric,
        purpose=purpose,
        random=purpose in RANDOM,
        then=then,
        subject=subject,
    )
    insert(review)
    _ask(review, priority)
    return review


@transaction.atomic(savepoint=False)
def withdraw_reviews(reviews: Iterable[Review]) -> None:
    """Take these out of the queue. One that an expert has begun, or answered, goes on."""
    for review in reviews:
        if not is_answered(SETTLE, review.pk) and withdraw_idle(SETTLE, review.pk):
            update(review, withdrawn=True)


@transaction.atomic(savepoint=False)
def retire_reviews(reviews: Iterable[Review]) -> None:
    """Take these out of the queue, begun or not, since another standard now applies.

    One that has judgments is settled on those. An expert may finish any other that is on screen.
    """
    for review in reviews:
        withdraw(assignments_for(SETTLE, review.pk))
        if is_answered(SETTLE, review.pk):
            enqueue(SETTLE, [review.pk], project=review.rubric.project_id)
        else:
            update(review, withdrawn=True)


@transaction.atomic
def settle(review_id: int) -> None:
    """Ask one more expert if gold's rule wants one and there is one. Otherwise, settle."""
    review = Review.objects.select_for_update().get(pk=review_id)
    if review.outcome_id:
        # An answer may come after its lease has lapsed, and the review was settled without it.
        update(
            review, opinions=write_opinions(judgments_of(review).values_list("judge", "content"))
        )
        return
    if awaited(SETTLE, review.pk) or _is_on_screen(review):
        return
    judgments = list(judgments_of(review))
    if not judgments:
        return
    answers = [judgment.answer for judgment in judgments]
    # A label file's answer is the last that is asked for.
    if all(one.source == Source.EXPERT for one in judgments) and _needs_another(review, answers):
        _ask(review, assignments_for(SETTLE, review.pk).latest("pk").priority)
        return
    chosen, review.agreement = adjudicate(answers, review.rubric.definition)
    review.outcome, review.withdrawn = judgments[chosen], False
    review.opinions = write_opinions((one.judge, one.content) for one in judgments)
    review.save()
    enqueue(review.then, [review.subject], project=review.rubric.project_id)


@transaction.atomic(savepoint=False)
def ask_nobody_else(review: Review) -> None:
    """Take a review out of the queue, and settle it once no expert has it on their screen."""
    withdraw_idle(SETTLE, review.pk)
    begun = assignments_for(SETTLE, review.pk).filter(state=Assignment.State.OPEN)
    begun.update(state=Assignment.State.LAPSED)
    settle(review.pk)


@transaction.atomic
def stop_waiting(reviews: QuerySet[Review]) -> int:
    """Settle these on the judgments that they have. Returns how many no longer wait."""
    stopped = [r for r in reviews if is_answered(SETTLE, r.pk) and withdraw_idle(SETTLE, r.pk)]
    for review in stopped:
        enqueue(SETTLE, [review.pk], project=review.rubric.project_id)
    return len(stopped)


def settle_abandoned() -> None:
    """Go on with the reviews that waited for an expert who has since left or skipped."""
    for pk, review, project in _all_left(now := timezone.now()):
        with transaction.atomic():
            if _left(now).filter(pk=pk).update(leased_until=None):
                enqueue(SETTLE, [review], project=project)


def _left(now: datetime) -> QuerySet[Assignment]:
    lapsed = Assignment.objects.filter(source=Source.EXPERT, state=Assignment.State.LAPSED)
    return lapsed.filter(leased_until__lte=now)


@compiled
def _all_left(now: datetime) -> QuerySet[Assignment, tuple[int, int, int]]:
    return _left(now).values_list("pk", "subject", "rubric__project")


@transaction.atomic
def count_as_drawn(review: Review) -> None:
    """A draw for gold fell on an episode that had gone to experts anyway."""
    Review.objects.filter(pk=review.pk).update(random=True, outcome=None)
    enqueue(SETTLE, [review.pk], project=review.rubric.project_id)


def _needs_another(review: Review, answers: list[Answer]) -> bool:
    project = review.rubric.project
    point = uniform(project.draw_key, "second label", review.episode.digest)
    given_up = assignments_for(SETTLE, review.pk).filter(state=Assignment.State.WITHDRAWN)
    return (
        (review.random or review.purpose == Review.Purpose.RELEASE)
        and wants_another(answers, review.rubric.definition, point=point)
        and not (review.withdrawn or given_up.exists())
        and bool(working_experts(project) - done_with(review))
    )


def _ask(review: Review, priority: int) -> None:
    """One expert at a time, so that no episode gets more judgments than it needs."""
    assign(
        [review.episode],
        rubric=review.rubric,
        source=Source.EXPERT,
        then=SETTLE,
        subject=review.pk,
        priority=priority,
    )


def _is_on_screen(review: Review) -> bool:
    """Whether an expert still works on it, though a colleague has taken their place."""
    lapsed = assignments_for(SETTLE, review.pk).filter(state=Assignment.State.LAPSED)
    return lapsed.filter(leased_until__gt=timezone.now()).exists()
