"""Putting a live episode before the seats, and now and then a replay beside it."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.draws import uniform
from batches.facts import ADVANCE, Facts
from contests.models import Seat
from episodes.media import prepare
from evaluators.actions import JUDGE
from evaluators.at_once import answer_at_once
from jobs.actions import LONG_AGO, enqueue
from jobs.prepared import insert
from judgments.actions import position, store_judgment
from judgments.models import Assignment, Source

OFFER = "vote.offer"
VOTE_WITHIN = timedelta(hours=24)


def ask_seats(facts: Facts) -> bool:
    """Ask each seat of the intake's panel for its vote, unless it gave one on an earlier panel.

    True if the votes came at once. The caller must then count them, since no job will.
    """
    intake, seating = facts.intake, facts.seating
    assert seating is not None
    project = intake.rubric.project_id
    seated = [seat for seat in seating.seated if seat.version.digest not in facts.voters]
    votes = _ask(seated, facts)
    for seat, vote in zip(seated, votes, strict=True):
        if seat.version.builder_run:
            enqueue(OFFER, [vote.pk], project=project)
        elif _is_covered(vote) and (replay := _replay_beside(vote, seat, at=timezone.now())):
            enqueue(JUDGE, [replay.pk], project=project)
    if not votes:
        enqueue(ADVANCE, [intake.pk], project=project)
    return {vote.state for vote in votes} == {Assignment.State.ANSWERED}


def _ask(seats: list[Seat], facts: Facts) -> list[Assignment]:
    """An assignment for each seat, which is answered already or has its job."""
    intake, now = facts.intake, timezone.now()
    episode, versions = intake.episode, [seat.version for seat in seats]
    answers = [answer_at_once(one, episode, facts.assessment, facts.rubric) for one in versions]
    place = position(episode, intake.rubric)
    votes = insert(
        *(
            Assignment(
                episode=episode,
                rubric=intake.rubric,
                source=Source.EVALUATOR,
                judge=version.digest,
                state=Assignment.State.ANSWERED if said else Assignment.State.OPEN,
                position=place,
                then=ADVANCE,
                subject=intake.pk,
                deadline=now + VOTE_WITHIN,
                offered_at=None if version.builder_run else now,
            )
            for version, said in zip(versions, answers, strict=True)
        )
    )
    for vote, said in zip(votes, answers, strict=True):
        if said:
            store_judgment(vote, said.answer, judge=vote.judge, seconds=said.seconds)
    queued = [one.pk for one in votes if one.state == Assignment.State.OPEN and one.offered_at]
    due_at = LONG_AGO if intake.batch.urgent else None
    enqueue(JUDGE, queued, project=intake.rubric.project_id, at=due_at)
    return votes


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
