"""Pausing, cancelling and hurrying a batch. What is decided stays decided."""

from django.db import transaction
from django.db.models import F, Q, QuerySet

from batches.actions import ADMIT
from batches.advice import ADVISED
from batches.facts import ADVANCE
from batches.models import FOR_EXPERTS, Batch
from batches.states import PENDING, SHELVED
from batches.voting import OFFER, VOTE_WITHIN
from evaluators.actions import JUDGE, ask_again
from evaluators.models import BUILDER_RUN
from jobs.actions import enqueue, hurry
from jobs.models import Job
from judgments.actions import pause, resume
from judgments.models import URGENT, Assignment, Source
from reviews.models import Review
from reviews.queries import SETTLE


@transaction.atomic
def set_state(batch: Batch, state: Batch.State) -> None:
    """Pause, cancel or resume a batch. Unless it runs, nothing more is measured or offered."""
    project = batch.rubric.project
    project.lock()
    changed = Batch.objects.filter(pk=batch.pk).exclude(state=state).update(state=state)
    batch.state = state
    if state != Batch.State.RUNNING:
        pause(_work_of(batch))
    elif changed:
        votes = _work_of(batch).filter(state=Assignment.State.PAUSED, source=Source.EVALUATOR)
        remote = project.versions.filter(kind=BUILDER_RUN).values("digest")
        ask_again(votes.exclude(judge__in=remote), project=project.pk)
        for task, some in (
            (OFFER, votes.filter(judge__in=remote, offered_at=None)),
            (ADMIT, batch.intakes.filter(PENDING | FOR_EXPERTS)),
        ):
            enqueue(
                task, some.order_by("position").values_list("pk", flat=True), project=project.pk
            )
        resume(_work_of(batch), within=VOTE_WITHIN)
        _hurry_if_urgent(batch)


@transaction.atomic
def set_urgent(batch: Batch, urgent: bool) -> None:
    """Experts, measuring and built-in seats take an urgent batch first, in its usual order."""
    Batch.objects.filter(pk=batch.pk).update(urgent=urgent)
    batch.urgent = urgent
    queued = _work_of(batch).filter(source=Source.EXPERT)
    queued.update(priority=F("priority") % URGENT + URGENT * urgent)
    _hurry_if_urgent(batch)


def _hurry_if_urgent(batch: Batch) -> None:
    if batch.urgent:
        hurry(Job.objects.filter(task=ADMIT, subject__in=batch.intakes.values("pk")))
        hurry(Job.objects.filter(task=JUDGE, subject__in=_work_of(batch).values("pk")))


def _work_of(batch: Batch) -> QuerySet[Assignment]:
    intakes = batch.intakes.values("pk")
    episodes = batch.intakes.exclude(SHELVED).values("episode")
    reviews = Review.objects.filter(episode__in=episodes).values("pk")
    return Assignment.objects.filter(
        Q(then=ADVANCE, subject__in=intakes)
        | Q(then=SETTLE, subject__in=reviews)
        | Q(then=ADVISED, subject=batch.pk),
        state__in=[Assignment.State.OPEN, Assignment.State.PAUSED],
    )
