from datetime import datetime
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet, TextField
from django.db.models.functions import Cast
from django.utils import timezone

from accounts.models import Project
from batches import advice_summaries, flow, habits, measuring, summaries, transitions, voting
from batches.actions import ADMIT
from batches.automation import close_round
from batches.claims import claim_in_logs
from batches.facts import ADVANCE
from batches.models import Batch, Intake, IntakeSummary
from batches.panels import rounds
from batches.rework.links import link_resent
from batches.silence import respond, silences
from batches.states import PENDING, SHELVED, State
from checks.actions import mark_duplicates, store_measured
from checks.models import Measured
from checks.queries import needs_measuring, with_measured
from contests.models import Panel, Round, Seat
from contests.queries import serving_panel
from episodes.formats import NotRead
from evaluators.models import FROM_BUILDERS, EvaluatorVersion
from jobs.actions import Held, Write, enqueue, task
from jobs.models import Job, Queue
from jobs.prepared import compiled, prepared
from jobs.sweeps import for_each
from reviews.models import Review
from reviews.queries import unbegun


@prepared
def _intake(pk: int) -> QuerySet[Intake]:
    return with_measured(Intake.objects.select_related("batch").filter(pk=pk))


@task(Queue.DECODE)
def admit(intake_id: int) -> Write | None:
    [intake] = _intake(intake_id)
    if intake.episode.replaced or intake.batch.state != Batch.State.RUNNING:
        return None
    try:
        found = measuring.measure(intake) if needs_measuring(intake.episode) else None
    except NotRead as error:
        flow.note_not_read(intake_id)
        raise Held(str(error)) from error
    return partial(_take_in, intake, found, claim_in_logs(intake.episode.source))


def _take_in(intake: Intake, found: dict[str, Any] | None, claimed: bool | None) -> None:
    if found and not store_measured(intake.episode, found):
        return
    if found or intake.state == State.UNMEASURED:
        habits.forget_one(intake.batch_id)
    summaries.note_claim(intake, claimed)
    flow.advance(intake.pk)


@task(Queue.DECIDE)
def advance(intake_id: int) -> Write | None:
    return None if flow.only_awaits_votes(intake_id) else partial(flow.advance, intake_id)


@task(Queue.DECIDE)
@transaction.atomic
def follow(episode_id: int) -> None:
    """Bring an episode's summaries and its decision up to its new name or files."""
    for intake in Intake.objects.select_for_update(no_key=True).filter(episode=episode_id):
        episode = intake.episode
        IntakeSummary.objects.filter(pk=intake.pk).update(name=episode.name)
        if intake.decision_id and intake.state != State.SHELVED and not episode.erasure_id:
            transitions.restate(intake)


@task(Queue.DECIDE)
def advised(batch_id: int) -> None:
    advice_summaries.note_newest(Batch.objects.get(pk=batch_id))


@task(Queue.JUDGE)
def offer(vote_id: int) -> None:
    voting.offer(vote_id)


def watch_seats() -> None:
    if _first_builders_seat():
        for_each(silences(Batch.objects.all()), respond)


@compiled
def _first_builders_seat() -> QuerySet[Seat, int]:
    theirs = EvaluatorVersion.objects.filter(FROM_BUILDERS)
    return Seat.objects.filter(version__in=theirs).values_list("pk", flat=True)[:1]


def close_contests() -> None:
    for_each(_due_to_close(timezone.now()), partial(close_round, actor=None))


@compiled
def _due_to_close(now: datetime) -> QuerySet[Round]:
    return Round.objects.filter(state=Round.State.OPEN, closes_at__lt=now)


@task(Queue.JUDGE)
def choose_panel(project_id: int) -> None:
    rounds.consider(Project.objects.get(pk=project_id))


def watch_gold() -> None:
    """Have a round considered in each project where something that bears on one has changed."""
    for_each(_idle_projects(), rounds.consider_if_changed)


@compiled
def _idle_projects() -> QuerySet[Project]:
    busy = Job.objects.filter(
        Q(task__in=(ADMIT, ADVANCE), due_at__isnull=False) | Q(task=rounds.CONSIDER)
    )
    batches = Batch.objects.filter(rubric__project=OuterRef("pk"))
    return Project.objects.filter(Exists(batches)).exclude(pk__in=busy.values("project"))


def take_over() -> None:
    """Offer a newly seated panel the episodes that wait for experts, or that they left."""
    for batch in _batches_to_take_over():
        if panel := serving_panel(batch.rubric, batch.population):
            enqueue(
                ADVANCE,
                _to_offer(batch.pk, panel.pk, timezone.now()),
                project=batch.rubric.project_id,
            )


@compiled
def _batches_to_take_over() -> QuerySet[Batch]:
    panels = Panel.objects.filter(round__rubric__project=OuterRef("rubric__project"))
    pending = IntakeSummary.objects.filter(
        project=OuterRef("rubric__project"), batch=OuterRef("pk"), verdict=IntakeSummary.PENDING
    )
    running = Batch.objects.filter(state=Batch.State.RUNNING, awaits_round=False)
    return running.filter(Exists(panels), Exists(pending)).select_related("rubric")


@compiled
def _to_offer(batch_id: int, panel_id: int, now: datetime) -> QuerySet[Intake, int]:
    left = unbegun(Review.objects.filter(then=ADVANCE, purpose=Review.Purpose.NO_PANEL), now)
    waiting = Intake.objects.filter(PENDING, gates=Intake.Gates.PASSED, delivery=None)
    waiting = waiting.exclude(pk__in=Job.objects.filter(task=ADVANCE).values("subject"))
    escalated = Q(panel_verdict="", sent_for="") & ~Q(panel=panel_id)
    intakes = waiting.filter(
        Q(panel=None) | escalated | Q(pk__in=left.values("subject")), batch=batch_id
    )
    # Few are found, so sorting them is quicker than reading the batch in its order.
    return intakes.order_by(Cast("position", TextField())).values_list("pk", flat=True)


def find_duplicates() -> None:
    """Once a project's episodes are all measured, send any new duplicates back to the gates."""
    for_each(set(_ready_to_compare()), _compare)


@compiled
def _ready_to_compare() -> QuerySet[Measured, int]:
    # In this form each has an index, where any other reads every episode's measurements.
    new = Measured.objects.filter(compared__in=[False])
    orphaned = Measured.objects.filter(duplicate_of__gt=0, duplicate_of__replaced=True)
    stale = Measured.objects.filter(pk__in=new.values("pk").union(orphaned.values("pk")))
    return stale.exclude(episode__project__in=_measuring()).values_list(
        "episode__project", flat=True
    )


def find_habits() -> None:
    for_each(_unsurveyed(), _survey)


@compiled
def _unsurveyed() -> QuerySet[Batch]:
    unsurveyed = Batch.objects.filter(habits=None).exclude(rubric__project__in=_measuring())
    return unsurveyed.select_related("rubric")


def _measuring() -> QuerySet[Job, Any]:
    """The projects that still have episodes to measure."""
    return Job.objects.filter(task=ADMIT, due_at__isnull=False).values("project")


def _survey(batch: Batch) -> None:
    if summaries.fill_in_flags(batch):
        habits.work_out(batch)


@transaction.atomic
def _compare(project: int) -> None:
    changed = set(mark_duplicates(project))
    if link_resent(project):
        changed.update(mark_duplicates(project))
    intakes = Intake.objects.filter(~SHELVED, episode__in=changed)
    enqueue(ADVANCE, intakes.values_list("pk", flat=True), project=project)
