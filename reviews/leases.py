"""Which expert holds which episode.

A lease only keeps colleagues from doing the same work: its end takes no answer away. So an
assignment stays with the expert who first leased it. When the episode goes to a colleague, a new
assignment takes its place in the queue, and the first becomes `lapsed` until its expert returns.
"""

from collections.abc import Sequence
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from accounts.models import Project, Role, User
from episodes.digests import is_unchanged
from jobs.actions import enqueue
from judgments.actions import LEASE, renew
from judgments.models import UNANSWERED, URGENT, Assignment, Source, Tab
from judgments.queries import assignments_for, in_order
from reviews.models import Review, Skip
from reviews.queries import SETTLE, final_word, judgments_of, open_reviews, queue_for
from rubrics.models import RubricVersion
from rubrics.queries import rubric_in_use

State = Assignment.State
QUEUED = (State.OPEN, State.PAUSED)
PREPARE = "review.prepare"
PREPARED_AHEAD = 4
# Long enough for a reload, after which the page takes its episodes up again.
GRACE = timedelta(seconds=10)


def take(
    project: Project, *, actor: User, tab: str = "", unfinished: Sequence[UUID] = ()
) -> list[Assignment]:
    """The assignments to show and to fetch ahead, each with a fresh lease.

    Those that the page has begun come first, for as long as an answer to them would count.
    """
    queue = queue_for(project, actor)
    begun = _unanswered_by(actor, project).filter(public_id__in=unfinished, episode__replaced=False)
    while True:
        leased, any_new = _lease_enough(queue, begun, project, actor, tab)
        stale = [one for one in leased if not is_unchanged(one.episode)]
        if not stale:
            break
        Assignment.objects.filter(pk__in=[one.pk for one in stale]).update(
            leased_until=timezone.now()
        )
        episodes = [one.episode_id for one in stale]
        queue, begun = queue.exclude(episode__in=episodes), begun.exclude(episode__in=episodes)
    if any_new:
        coming = in_order(queue.filter(judge="")).values_list("episode", flat=True)
        enqueue(PREPARE, coming[:PREPARED_AHEAD], project=project.pk)
    return leased


@transaction.atomic
def leave(project: Project, *, actor: User, tab: str) -> None:
    """Close one page. The expert's leases end soon, unless another of their pages is open."""
    _lock_expert(actor)
    tabs = Tab.objects.filter(project=project, judge=str(actor.public_id))
    tabs.filter(key=tab).delete()
    soon = timezone.now() + GRACE
    until = max(soon, tabs.aggregate(last=Max("until"))["last"] or soon)
    _unanswered_by(actor, project).filter(leased_until__gt=until).update(leased_until=until)


def lock(assignment: Assignment, actor: User) -> Assignment:
    """The assignment as it is now, locked until the transaction ends."""
    _lock_expert(actor)
    theirs = Assignment.objects.filter(judge=str(actor.public_id))
    return get_object_or_404(theirs.select_for_update(no_key=True), pk=assignment.pk)


def is_wanted(unanswered: Assignment) -> bool:
    """Whether an answer would count."""
    return unanswered.state in QUEUED or _review_for(unanswered) is not None


def reclaim(locked: Assignment) -> bool:
    """Make this the assignment that its episode waits for. False if no answer is wanted.

    A colleague who is at work on the episode keeps their lease, and their answer counts too.
    """
    if locked.state in QUEUED:
        return True
    if not (review := _review_for(locked)):
        return False
    review = Review.objects.select_for_update().get(pk=review.pk)
    if review.outcome_id:
        return False
    # A withdrawn assignment left behind would say that no further judgment is wanted.
    places = [*QUEUED, State.WITHDRAWN] if review.withdrawn else QUEUED
    others = assignments_for(SETTLE, review.pk).filter(state__in=places).exclude(pk=locked.pk)
    for other in others.select_for_update(skip_locked=True):
        _lapse(other)
    if _is_in_use(review.rubric):
        Review.objects.filter(pk=review.pk).update(withdrawn=False)
    locked.state, locked.subject, locked.rubric_id = State.OPEN, review.pk, review.rubric_id
    locked.save()
    _note_if_chosen(locked)
    return True


def state_without_answer(held: Assignment) -> State:
    """Where an assignment goes when its answer is taken back: a review is queued only once."""
    if Review.objects.select_for_update().only("withdrawn").get(pk=held.subject).withdrawn:
        return State.WITHDRAWN
    others = assignments_for(SETTLE, held.subject).exclude(pk=held.pk)
    return State.LAPSED if others.filter(state__in=[*QUEUED, State.HELD]).exists() else State.OPEN


def pass_on(locked: Assignment) -> None:
    """End the lease, and leave the episode in the queue for a colleague."""
    locked.leased_until = timezone.now()
    if locked.state in QUEUED:
        _in_place_of(locked, Assignment()).save()
        locked.state = State.LAPSED
    locked.save()


def skips_on(assignment: Assignment) -> QuerySet[Skip]:
    """Its expert's skips of it that stand."""
    if assignment.source != Source.EXPERT:
        return Skip.objects.none()
    theirs = Skip.objects.filter(expert__public_id=assignment.judge, active=True)
    return theirs.filter(review=assignment.subject)


def _review_for(unqueued: Assignment) -> Review | None:
    """The review that a late answer joins: any that waits, or else its own if that was withdrawn.

    An expert's word outranks a panel's, so only people's word, a new standard or an erasure ends
    the need for it. Under a new standard, an expert may still finish what they hold.
    """
    episode, rubric = unqueued.episode, unqueued.rubric
    if unqueued.source != Source.EXPERT or episode.erasure_id:
        return None
    judged = Assignment.objects.filter(
        then=SETTLE,
        subject=OuterRef("pk"),
        source=Source.EXPERT,
        judge=unqueued.judge,
        state__in=[State.HELD, State.ANSWERED],
    )
    if (waiting := open_reviews(episode, rubric)).exists():
        return waiting.filter(~Exists(judged)).order_by("pk").first()
    is_held = unqueued.leased_until is not None and unqueued.leased_until > timezone.now()
    if final_word(episode, rubric) or not (is_held or _is_in_use(rubric)):
        return None
    return Review.objects.filter(~Exists(judged), pk=unqueued.subject, outcome=None).first()


def _is_in_use(rubric: RubricVersion) -> bool:
    """Whether its standard is that of the project's rubric."""
    in_use = rubric_in_use(rubric.project)
    return in_use is not None and in_use.standard == rubric.standard


@transaction.atomic
def _lease_enough(
    queue: QuerySet[Assignment],
    begun: QuerySet[Assignment],
    project: Project,
    actor: User,
    tab: str,
) -> tuple[list[Assignment], bool]:
    """The expert's leases, topped up, and whether any of them is new."""
    judge, now = str(actor.public_id), timezone.now()
    _lock_expert(actor)
    Tab.objects.filter(judge=judge, until__lt=now).delete()
    Tab.objects.update_or_create(
        project=project, judge=judge, key=tab, defaults={"until": now + LEASE}
    )
    kept = [one for one in begun.all() if is_wanted(one) and not skips_on(one).exists()]
    for one in kept:
        if one.state not in QUEUED:
            _lease_next(queue.filter(episode=one.episode_id), judge)
    # Found first, or else SQLite walks the whole queue.
    theirs = Assignment.objects.filter(judge=judge, state=State.OPEN).values_list("pk", flat=True)
    queued = queue.filter(judge=judge, pk__in=list(theirs)).values_list("pk", flat=True)
    held = Assignment.objects.filter(judge=judge, pk__in=[*(one.pk for one in kept), *queued])
    renew(held)
    leased = sorted(held.order_by("leased_at"), key=lambda one: one not in kept)
    had = len(leased)
    while len(leased) < 2 and (not leased or _can_spare(queue, project)):
        if not (taken := _lease_next(queue, judge)):
            break
        leased = [*(one for one in leased if one != taken), taken]
    return leased, len(leased) > had


def _lease_next(queue: QuerySet[Assignment], judge: str) -> Assignment | None:
    """Lease the first episode that nobody holds, under the id that the expert knows it by."""
    now = timezone.now()
    free = in_order(queue.exclude(leased_until__gt=now))
    if not (first := free.select_for_update(skip_locked=True, of=["self"]).first()):
        return None
    earlier = Assignment.objects.select_for_update(of=["self"]).filter(
        episode=first.episode_id,
        then=SETTLE,
        judge=judge,
        state__in=[State.LAPSED, State.WITHDRAWN],
        rubric__standard=first.rubric.standard,
    )
    taken = earlier.last() or (first if first.judge in ("", judge) else Assignment())
    if taken is not first:
        _in_place_of(first, taken)
        _lapse(first)
    taken.judge, taken.leased_at, taken.leased_until = judge, now, now + LEASE
    taken.save()
    _note_if_chosen(taken)
    return taken


def _in_place_of(old: Assignment, new: Assignment) -> Assignment:
    place = ("episode_id", "rubric_id", "source", "state", "position", "priority")
    for field in (*place, "then", "subject"):
        setattr(new, field, getattr(old, field))
    return new


def _lapse(locked: Assignment) -> None:
    """Take an assignment out of the queue. One that is no expert's leaves nothing to keep."""
    if locked.judge:
        locked.state = State.LAPSED
        locked.save(update_fields=["state"])
    else:
        locked.delete()


def _lock_expert(actor: User) -> None:
    """One expert's requests take turns, so that two tabs do not each get leases of their own."""
    User.objects.select_for_update(no_key=True).only("pk").get(pk=actor.pk)


def _unanswered_by(actor: User, project: Project) -> QuerySet[Assignment]:
    theirs = Assignment.objects.filter(judge=str(actor.public_id), state__in=UNANSWERED)
    return Assignment.objects.filter(
        pk__in=theirs.values("pk"), then=SETTLE, episode__project=project
    )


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
