"""What one expert does with an episode: answer, take that back, or skip.

Each act returns the assignment as it then stands, whether or not the act took effect. An answer has
an id from the page, and takes effect at most once, so requests may repeat and overtake each other.
"""

from datetime import timedelta
from typing import Literal

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from accounts.models import User
from judgments.actions import Refused, drop_held, ensure_valid, hold, submit
from judgments.models import Assignment, Source
from reviews import leases, qualifying
from reviews.models import Skip
from rubrics.answers import Answer

State = Literal["open", "skipped", "held", "final", "closed"]
REMEMBERED_SUBMISSIONS = 100


def answer_in(assignment: Assignment) -> Answer | None:
    """The expert's answer that stands, whether held or sealed."""
    if assignment.state == Assignment.State.HELD:
        return Answer.model_validate(assignment.held_answer)
    return assignment.judgment.answer if assignment.state == Assignment.State.ANSWERED else None


def state_of(assignment: Assignment) -> State:
    """How an assignment stands for its expert. `closed` never says why no answer is wanted."""
    if assignment.state == Assignment.State.HELD:
        return "held"
    if assignment.state == Assignment.State.ANSWERED:
        return "final"
    if not leases.is_wanted(assignment):
        return "closed"
    return "skipped" if leases.skips_on(assignment).exists() else "open"


@transaction.atomic
def answer(
    assignment: Assignment, said: Answer, *, submission: str, seconds: float | None, actor: User
) -> Assignment:
    """Accept the expert's first answer, however late, if it can still count."""
    current = leases.lock(assignment, actor)
    if not _is_new(submission, current) or answer_in(current) or not leases.reclaim(current):
        return current
    ensure_reasoned(said)
    if current.source == Source.TRAINEE:
        submit(current, said, judge=current.judge)
        qualifying.mark(current.subject)
        return leases.lock(current, actor)
    ensure_valid(said, current.episode, current.rubric)
    put_back(leases.skips_on(current))
    span = timedelta(seconds=settings.KEEPSET_UNDO_S)
    hold(current, said, submission=submission, seconds=seconds, span=span)
    return current


@transaction.atomic
def take_back(assignment: Assignment, *, submission: str | None, actor: User) -> Assignment:
    """Drop this answer unless it is sealed. If it has not come yet, it will have no effect."""
    current = leases.lock(assignment, actor)
    if submission is not None:
        _is_new(submission, current)
    if current.state == Assignment.State.HELD and submission in (None, current.submission):
        drop_held(current, state=leases.state_without_answer(current))
    return current


def ensure_reasoned(said: Answer) -> None:
    """Refuse an expert's abstention, or a drop with no reason. Other judges may give either."""
    if said.verdict == "abstain":
        raise Refused("Choose Keep, Rework or Reject, or skip the episode.")
    if said.verdict != "keep" and not said.failures:
        raise Refused("Give a reason: mark at least one failure.")


@transaction.atomic
def skip(assignment: Assignment, cause: Skip.Cause, note: str, *, actor: User) -> Assignment:
    current = leases.lock(assignment, actor)
    if state_of(current) != "open":
        return current
    if current.source == Source.EXPERT:
        leases.pass_on(current)
        Skip.objects.create(review_id=current.subject, expert=actor, cause=cause, note=note)
    elif cause == Skip.Cause.PLAYBACK:
        qualifying.replace(current.trial)
    else:
        raise Refused("While you qualify, skip only an episode that does not play.")
    return current


def put_back(skips: QuerySet[Skip]) -> int:
    """Offer skipped episodes again to those who skipped them."""
    return skips.update(active=False)


def _is_new(submission: str, locked: Assignment) -> bool:
    """Remembers the id, and says whether this is its first turn."""
    known = locked.submissions or []
    if submission in known:
        return False
    locked.submissions = [*known, submission][-REMEMBERED_SUBMISSIONS:]
    locked.save(update_fields=["submissions"])
    return True
