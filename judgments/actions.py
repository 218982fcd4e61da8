from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from accounts.draws import draw
from episodes.models import Episode
from jobs.actions import enqueue
from jobs.cursors import rows_of
from jobs.prepared import compiled, insert, prepared, update
from judgments.models import DEADLINE, UNANSWERED, Assignment, Judgment, Pulse, Source
from judgments.queries import assignments_for, faults_in, in_order
from rubrics.answers import Answer
from rubrics.models import RubricVersion

LEASE = timedelta(minutes=2)
OUTAGE = timedelta(minutes=5)
SEAL = "answer.seal"
WITHDRAWABLE = (Assignment.State.SPARE, Assignment.State.OPEN, Assignment.State.PAUSED)
# From here on, what a judge typed lies in the judgment alone.
MARK_ANSWERED = f"""
    UPDATE judgments_assignment SET state = '{Assignment.State.ANSWERED}', held_answer = NULL
    WHERE id = %s AND judge = %s
    AND state NOT IN ('{Assignment.State.ANSWERED}', '{Assignment.State.WITHDRAWN}')
    RETURNING 1
"""


class Refused(Exception):
    """An answer cannot be accepted. Each argument is a sentence for the judge."""


class Gone(Refused):
    """The assignment was withdrawn, or has passed to another judge."""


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
    priority: int = 0,
) -> list[Assignment]:
    assignments = (
        Assignment(
            episode=episode,
            rubric=rubric,
            source=source,
            judge=judge,
            position=position(episode, rubric),
            priority=priority,
            then=then,
            subject=subject,
            deadline=deadline,
        )
        for episode in episodes
    )
    return insert(*assignments)


@transaction.atomic
def lease(offered: QuerySet[Assignment], *, judge: str, count: int = 1) -> list[Assignment]:
    """Take the first of these assignments that nobody holds."""
    now = timezone.now()
    free = offered.filter(state=Assignment.State.OPEN).exclude(leased_until__gt=now)
    found = in_order(free).select_for_update(skip_locked=True, of=["self"])[:count]
    taken = Assignment.objects.filter(pk__in=list(found.values_list("pk", flat=True)))
    taken.update(judge=judge, leased_at=now, leased_until=now + LEASE)
    return list(in_order(taken).select_related("episode", "rubric"))


def renew(assignments: QuerySet[Assignment]) -> int:
    unanswered = assignments.filter(state__in=UNANSWERED)
    return unanswered.update(leased_until=timezone.now() + LEASE)


def release(assignments: QuerySet[Assignment]) -> None:
    """Take these from their expert, who can then neither see nor answer them."""
    # A lease that ends now, unlike none, tells the sweep that a review may have waited for it.
    assignments.filter(state=Assignment.State.LAPSED).update(judge="", leased_until=timezone.now())
    others = assignments.filter(state__in=UNANSWERED).exclude(state=Assignment.State.LAPSED)
    others.update(judge="", leased_until=None)


def ensure_valid(answer: Answer, episode: Episode, rubric: RubricVersion) -> None:
    if faults := faults_in(answer, episode, rubric.definition):
        raise Refused(*dict.fromkeys(why for _, why in faults))


def submit(
    assignment: Assignment,
    answer: Answer,
    *,
    judge: str,
    seconds: float | None = None,
    cost_usd: float | None = None,
) -> Judgment:
    """Accept a judge's answer. Sent twice, it counts once."""
    ensure_valid(answer, assignment.episode, assignment.rubric)
    return _close(assignment, answer, judge=judge, seconds=seconds, cost_usd=cost_usd)


def hold(
    locked: Assignment, answer: Answer, *, submission: str, seconds: float | None, span: timedelta
) -> None:
    """Store a valid answer that its judge may take back for a while, and queue its sealing."""
    locked.state, locked.submission = Assignment.State.HELD, submission
    locked.held_answer, locked.held_seconds = answer.model_dump(mode="json"), seconds
    locked.held_until = timezone.now() + span
    locked.save()
    enqueue(SEAL, [locked.pk], project=locked.rubric.project_id, at=locked.held_until)


def drop_held(locked: Assignment, *, state: Assignment.State) -> None:
    """Forget a held answer, and lease the assignment to its judge again."""
    locked.state, locked.leased_until = state, timezone.now() + LEASE
    locked.submission = locked.held_answer = locked.held_seconds = locked.held_until = None
    locked.save()


@transaction.atomic
def seal(assignment_id: int) -> None:
    current = Assignment.objects.select_for_update().get(pk=assignment_id)
    if current.state != Assignment.State.HELD or current.held_until is None:
        return
    if current.held_until > timezone.now():
        # It was taken back and given again, or the broker's clock runs ahead of ours.
        enqueue(SEAL, [current.pk], project=current.rubric.project_id, at=current.held_until)
        return
    answer = Answer.model_validate(current.held_answer)
    _close(current, answer, judge=current.judge, seconds=current.held_seconds)


def fail(
    assignment: Assignment, error: str, *, cost_usd: float | None = None, detail: str = ""
) -> Judgment:
    """Close an assignment that got no usable answer. That is no vote, under the given name."""
    return _close(
        assignment,
        Answer(verdict="abstain", evidence=detail),
        judge=assignment.judge,
        error=error,
        cost_usd=cost_usd,
    )


def fail_all(assignments: QuerySet[Assignment], error: str) -> None:
    for assignment in assignments.filter(state=Assignment.State.OPEN).select_related("rubric"):
        with suppress(Gone):
            fail(assignment, error)


def enforce_deadlines() -> None:
    """Close what is overdue. Time in which nobody could reach us does not count."""
    now, waiting = timezone.now(), Assignment.objects.filter(state=Assignment.State.OPEN)
    with transaction.atomic():
        pulse, _ = Pulse.objects.select_for_update().get_or_create(pk=1, defaults={"at": now})
        if (gap := now - pulse.at) > OUTAGE:
            affected = waiting.filter(deadline__gt=pulse.at, offered_at__lte=pulse.at)
            affected.update(deadline=F("deadline") + gap)
            Pulse.objects.update(resumed_at=now)
        update(pulse, at=now)
    if _first_overdue(now):
        fail_all(_overdue(now), DEADLINE)


def _overdue(now: datetime) -> QuerySet[Assignment]:
    return Assignment.objects.filter(state=Assignment.State.OPEN, deadline__lt=now)


@compiled
def _first_overdue(now: datetime) -> QuerySet[Assignment, int]:
    return _overdue(now).values_list("pk", flat=True)[:1]


def withdraw(assignments: QuerySet[Assignment]) -> int:
    return assignments.filter(state__in=WITHDRAWABLE).update(state=Assignment.State.WITHDRAWN)


@transaction.atomic(savepoint=False)
def withdraw_idle(then: str, subject: int) -> int:
    """Withdraw those of a subject's assignments that no judge holds."""
    now, found = timezone.now(), _withdrawable(then, subject)
    idle = [one for one in found if one.leased_until is None or one.leased_until <= now]
    return sum(update(one, state=Assignment.State.WITHDRAWN) for one in idle)


@prepared
def _withdrawable(then: str, subject: int) -> QuerySet[Assignment]:
    found = assignments_for(then, subject).filter(state__in=WITHDRAWABLE)
    return found.select_for_update(no_key=True).only("leased_until")


def pause(assignments: QuerySet[Assignment]) -> None:
    """Pause the open assignments, except those that a judge holds."""
    idle = assignments.filter(state=Assignment.State.OPEN).exclude(leased_until__gt=timezone.now())
    idle.update(state=Assignment.State.PAUSED)


def resume(assignments: QuerySet[Assignment], *, within: timedelta) -> None:
    """Open paused assignments. Those that have a deadline get their whole time again."""
    now, paused = timezone.now(), assignments.filter(state=Assignment.State.PAUSED)
    paused.exclude(deadline=None).update(deadline=now + within)
    paused.filter(offered_at__lt=now).update(offered_at=now)
    paused.update(state=Assignment.State.OPEN)


def _close(
    assignment: Assignment,
    answer: Answer,
    *,
    judge: str,
    error: str = "",
    seconds: float | None = None,
    cost_usd: float | None = None,
) -> Judgment:
    # The refusal comes after the transaction, which therefore needs no savepoint.
    with transaction.atomic(savepoint=False):
        if rows_of(MARK_ANSWERED, [assignment.pk, judge]):
            if seconds is None and assignment.leased_at:
                seconds = (timezone.now() - assignment.leased_at).total_seconds()
            enqueue(assignment.then, [assignment.subject], project=assignment.rubric.project_id)
            return store_judgment(
                assignment, answer, judge=judge, error=error, seconds=seconds, cost_usd=cost_usd
            )
        if given := Judgment.objects.filter(assignment=assignment, judge=judge).first():
            return given
    raise Gone("This episode no longer needs your answer.")


def store_judgment(
    assignment: Assignment,
    answer: Answer,
    *,
    judge: str,
    seconds: float | None,
    error: str = "",
    cost_usd: float | None = None,
) -> Judgment:
    """The valid answer to an assignment that the caller has just marked as answered."""
    judgment = Judgment(
        episode_id=assignment.episode_id,
        rubric_id=assignment.rubric_id,
        assignment_id=assignment.pk,
        source=assignment.source,
        judge=judge,
        verdict=answer.verdict,
        content=answer.model_dump(mode="json"),
        error=error,
        seconds=seconds,
        cost_usd=cost_usd,
    )
    return insert(judgment)[0]
