"""What one expert does at the queue: take episodes, answer, take that back, skip, and leave."""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.models import Project, Role, User
from episodes.digests import is_unchanged
from jobs.actions import owe
from judgments.actions import Refused, hold, lease, release, renew, submit
from judgments.models import URGENT, Assignment, Source
from judgments.queries import in_order
from reviews import qualifying
from reviews.models import Review, Skip
from reviews.queries import judgments_of, queue_for, queue_of
from rubrics.answers import Answer

PREPARE = "reviews.tasks.prepare"
PREPARED_AHEAD = 4
# Long enough for a reload, after which the page takes its episodes up again.
GRACE = timedelta(seconds=10)


def take(project: Project, *, actor: User) -> list[Assignment]:
    """The assignment to show and perhaps one to fetch ahead, each with a fresh lease."""
    judge, queue = str(actor.public_id), queue_for(project, actor)
    while True:
        hand, dealt = _fill_hand(queue, project, actor)
        stale = [one.pk for one in hand if not is_unchanged(one.episode)]
        if not stale:
            break
        release(Assignment.objects.filter(pk__in=stale, judge=judge))
        queue = queue.exclude(pk__in=stale)
    if dealt:
        coming = in_order(queue.filter(judge="")).values_list("episode", flat=True)
        owe(PREPARE, coming[:PREPARED_AHEAD], project=project.pk)
    return hand


def answer(assignment: Assignment, said: Answer, *, seconds: float | None, actor: User) -> None:
    judge = str(actor.public_id)
    ensure_reasoned(said)
    if assignment.source == Source.TRAINEE:
        submit(assignment, said, judge=judge)
        qualifying.mark(assignment.subject)
    else:
        span = timedelta(seconds=settings.KEEPSET_UNDO_S)
        hold(assignment, said, judge=judge, seconds=seconds, span=span)


def ensure_reasoned(said: Answer) -> None:
    """An evaluator may abstain, and a label file may give no reason. An expert does neither."""
    if said.verdict == "abstain":
        raise Refused("Choose Keep, Rework or Reject, or skip the episode.")
    if said.verdict != "keep" and not said.failures:
        raise Refused("Give a reason: mark at least one failure.")


@transaction.atomic
def skip(assignment: Assignment, cause: Skip.Cause, note: str, *, actor: User) -> None:
    if assignment.source == Source.TRAINEE:
        if cause != Skip.Cause.PLAYBACK:
            raise Refused("While you qualify, skip only an episode that does not play.")
        qualifying.replace(assignment.trial)
        return
    theirs = Assignment.objects.filter(pk=assignment.pk, judge=str(actor.public_id))
    if theirs.select_for_update().filter(state=Assignment.State.OPEN).first():
        release(theirs)
        Skip.objects.create(review_id=assignment.subject, expert=actor, cause=cause, note=note)


def put_back(skips: QuerySet[Skip]) -> int:
    """Offer skipped episodes again to those who skipped them."""
    return skips.update(standing=False)


def leave(project: Project, *, actor: User) -> None:
    held = _held_by(str(actor.public_id), queue_of(project))
    renew(held.filter(leased_until__gt=timezone.now() + GRACE), span=GRACE)


@transaction.atomic
def _fill_hand(
    queue: QuerySet[Assignment], project: Project, actor: User
) -> tuple[list[Assignment], bool]:
    """What the expert had stays theirs, even past its lease, unless another has taken it."""
    judge = str(actor.public_id)
    # Two tabs that ask at once must not be dealt two hands.
    User.objects.select_for_update(no_key=True).only("pk").get(pk=actor.pk)
    renew(_held_by(judge, queue))
    hand = list(_held_by(judge, queue).order_by("leased_at"))
    had = len(hand)
    while len(hand) < 2 and (not hand or _can_spare(queue, project)):
        if not (dealt := lease(queue, judge=judge)):
            break
        _note_if_chosen(dealt[0])
        hand += dealt
    return hand, len(hand) > had


def _held_by(judge: str, queue: QuerySet[Assignment]) -> QuerySet[Assignment]:
    """Found first, or else SQLite walks the whole queue."""
    theirs = Assignment.objects.filter(judge=judge, state=Assignment.State.OPEN)
    return queue.filter(judge=judge, pk__in=theirs.values("pk"))


def _can_spare(queue: QuerySet[Assignment], project: Project) -> bool:
    """Fetching ahead must not leave another expert with nothing to do."""
    experts = project.memberships.filter(role=Role.EXPERT).count()
    return queue.exclude(leased_until__gt=timezone.now())[:experts].count() == experts


def _note_if_chosen(assignment: Assignment) -> None:
    """An episode that came forward for what the checks found is no longer a random draw."""
    review = Review.objects.filter(pk=assignment.subject, purpose=Review.Purpose.NO_PANEL)
    if (
        assignment.priority % URGENT
        and (found := review.first())
        and not judgments_of(found).exists()
    ):
        review.update(random=False)
