from collections.abc import Iterable
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.draws import draw
from checks.queries import assessment_of
from episodes.models import Episode
from jobs.actions import owe
from judgments.models import Assignment, Judgment, Source
from rubrics.answers import Answer
from rubrics.models import RubricVersion

LEASE = timedelta(minutes=10)


class Refused(Exception):
    """An answer cannot be accepted. Each argument is a sentence for the judge."""


def position(episode: Episode, rubric: RubricVersion) -> str:
    """An episode's place in the project's random order, which says nothing of why it waits."""
    return draw(rubric.project.draw_key, "order", episode.digest)


def assign(
    episodes: Iterable[Episode],
    *,
    rubric: RubricVersion,
    source: Source,
    judge: str = "",
    then: str,
    subject: int,
    deadline: datetime | None = None,
) -> list[Assignment]:
    return Assignment.objects.bulk_create(
        Assignment(
            episode=episode,
            rubric=rubric,
            source=source,
            judge=judge,
            position=position(episode, rubric),
            then=then,
            subject=subject,
            deadline=deadline,
        )
        for episode in episodes
    )


@transaction.atomic
def lease(offered: QuerySet[Assignment], *, judge: str) -> Assignment | None:
    """Take the first of these assignments that nobody holds."""
    now = timezone.now()
    free = offered.filter(state=Assignment.State.OPEN).exclude(leased_until__gt=now)
    found = free.select_for_update(skip_locked=True, of=["self"]).order_by("position").first()
    if found:
        found.judge, found.leased_at, found.leased_until = judge, now, now + LEASE
        found.save()
    return found


def submit(assignment: Assignment, answer: Answer, *, judge: str) -> Judgment:
    """Accept a judge's answer. Sent twice, it counts once."""
    duration_s = assessment_of(assignment.episode, assignment.rubric.rubric).duration_s
    if objections := answer.objections(assignment.rubric.rubric, duration_s):
        raise Refused(*objections)
    return _close(assignment, answer, judge=judge, error="")


def fail(assignment: Assignment, error: str) -> Judgment:
    """Close an assignment that got no usable answer. That is no vote, under the given name."""
    return _close(assignment, Answer(verdict="abstain"), judge=assignment.judge, error=error)


def withdraw(assignments: QuerySet[Assignment]) -> int:
    return assignments.filter(state=Assignment.State.OPEN).update(state=Assignment.State.WITHDRAWN)


@transaction.atomic
def _close(assignment: Assignment, answer: Answer, *, judge: str, error: str) -> Judgment:
    current = Assignment.objects.select_for_update().get(pk=assignment.pk)
    if current.judge != judge or current.state == Assignment.State.WITHDRAWN:
        raise Refused("This episode no longer needs your answer.")
    if current.state == Assignment.State.ANSWERED:
        return current.judgment
    current.state = Assignment.State.ANSWERED
    current.save()
    owe(current.then, [current.subject], project=assignment.rubric.project_id)
    return Judgment.objects.create(
        episode_id=current.episode_id,
        rubric_id=current.rubric_id,
        assignment=current,
        source=current.source,
        judge=judge,
        verdict=answer.verdict,
        content=answer.model_dump(mode="json"),
        error=error,
        seconds=(timezone.now() - current.leased_at).total_seconds() if current.leased_at else None,
    )
