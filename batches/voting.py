"""Putting a live episode before the seats, and now and then a replay beside it."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.draws import uniform
from batches.facts import ADVANCE
from batches.models import Intake
from contests.models import Seat
from contests.seating import seating
from episodes.media import prepare
from evaluators.actions import JUDGE, ask
from jobs.actions import enqueue, hurry
from jobs.models import Job
from jobs.prepared import prepared
from judgments.models import Assignment, Judgment
from judgments.queries import answers_for, assignments_for

OFFER = "vote.offer"
VOTE_WITHIN = timedelta(hours=24)


def ask_seats(intake: Intake) -> None:
    """Ask each seat of the intake's panel for its vote, unless it gave one on an earlier panel."""
    assert intake.panel is not None
    project, voted = intake.rubric.project_id, _voters(intake.pk)
    seated = [seat for seat in seating(intake.panel).seated if seat.version.digest not in voted]
    for seat in seated:
        [vote] = ask(
            seat.version,
            [intake.episode],
            rubric=intake.rubric,
            then=ADVANCE,
            subject=intake.pk,
            within=VOTE_WITHIN,
            offered=not seat.version.builder_run,
        )
        if seat.version.builder_run:
            enqueue(OFFER, [vote.pk], project=project)
        elif _is_covered(vote) and (replay := _replay_beside(vote, seat, at=timezone.now())):
            enqueue(JUDGE, [replay.pk], project=project)
    if intake.batch.urgent:
        hurry(Job.objects.filter(task=JUDGE, subject__in=assignments_for(ADVANCE, intake.pk)))
    if not seated:
        enqueue(ADVANCE, [intake.pk], project=project)


@prepared
def _voters(intake_id: int) -> QuerySet[Judgment, str]:
    return answers_for(ADVANCE, intake_id).filter(error="").values_list("judge", flat=True)


def offer(vote_id: int) -> None:
    """Let a builder lease a live vote. Its clips come first: a slow one would be no replay's."""
    waiting = Assignment.objects.filter(pk=vote_id, state=Assignment.State.OPEN, offered_at=None)
    if (vote := waiting.select_related("episode", "rubric__project").first()) is None:
        return
    seat = Seat.objects.get(panel__intakes=vote.subject, version__digest=vote.judge)
    covered = _is_covered(vote)
    for shown in (vote, *(_spares(seat)[:1] if covered else ())):
        prepare(shown.episode)
    with transaction.atomic():
        if waiting.select_for_update().first():
            at = _moment(vote, "delay")
            waiting.update(offered_at=at, deadline=at + VOTE_WITHIN)
            if covered:
                _replay_beside(vote, seat, at=_moment(vote, "replay delay"))


def _moment(vote: Assignment, use: str) -> datetime:
    """When to offer it. Votes and replays all wait alike, or coming late would mark a replay."""
    most_s = settings.KEEPSET_REPLAY_DELAY_S if vote.rubric.definition.audits.replay_rate else 0
    return timezone.now() + timedelta(seconds=most_s * _point(vote, use))


def _is_covered(vote: Assignment) -> bool:
    return _point(vote, "replay") < vote.rubric.definition.audits.replay_rate


def _point(vote: Assignment, use: str) -> float:
    return uniform(vote.rubric.project.draw_key, use, f"{vote.judge} {vote.episode.digest}")


def _spares(seat: Seat) -> QuerySet[Assignment]:
    spare = Assignment.objects.filter(judge=seat.version.digest, state=Assignment.State.SPARE)
    return spare.filter(subject=seat.pk).order_by("position")


def _replay_beside(vote: Assignment, seat: Seat, *, at: datetime) -> Assignment | None:
    replay = _spares(seat).select_for_update(skip_locked=True).first()
    if replay:
        replay.state, replay.offered_at = Assignment.State.OPEN, at
        replay.rubric, replay.position = vote.rubric, vote.position
        replay.deadline = replay.offered_at + VOTE_WITHIN
        replay.save()
    return replay
