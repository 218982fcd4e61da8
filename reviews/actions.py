"""Asking experts for their word, and handing them their next episode."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.models import Project, User
from episodes.digests import SourceChanged, ensure_unchanged
from episodes.models import Episode
from jobs.actions import owe
from judgments.actions import assign, lease, withdraw
from judgments.models import Assignment, Source
from judgments.queries import answers_for, assignments_for
from reviews.models import Review
from reviews.queries import queue_of
from rubrics.models import RubricVersion

SETTLE = "reviews.tasks.settle"


@transaction.atomic
def request_review(
    episode: Episode, *, rubric: RubricVersion, purpose: Review.Purpose, then: str, subject: int
) -> Review:
    review = Review.objects.create(
        episode=episode, rubric=rubric, purpose=purpose, then=then, subject=subject
    )
    assign([episode], rubric=rubric, source=Source.EXPERT, then=SETTLE, subject=review.pk)
    return review


@transaction.atomic
def withdraw_reviews(reviews: QuerySet[Review]) -> None:
    """Take these out of the queue. One that an expert has begun, or answered, goes on."""
    for review in reviews:
        idle = assignments_for(SETTLE, review.pk).exclude(leased_until__gt=timezone.now())
        if withdraw(idle):
            Review.objects.filter(pk=review.pk).update(withdrawn=True)


@transaction.atomic
def settle(review_id: int) -> None:
    review = Review.objects.select_for_update().get(pk=review_id)
    if review.outcome is None and (judgment := answers_for(SETTLE, review.pk).first()):
        review.outcome = judgment
        review.save()
        owe(review.then, [review.subject], project=review.rubric.project_id)


def take_next(project: Project, *, actor: User) -> Assignment | None:
    """The assignment that this expert holds, or else the next that can be judged."""
    judge = str(actor.public_id)
    queue = queue_of(project)
    while found := (
        queue.filter(judge=judge, leased_until__gt=timezone.now()).order_by("position").first()
        or lease(queue, judge=judge)
    ):
        try:
            ensure_unchanged(found.episode)
        except SourceChanged:
            queue.filter(pk=found.pk).update(judge="", leased_until=None)
            queue = queue.exclude(pk=found.pk)
        else:
            return found
    return None
