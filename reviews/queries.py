from datetime import datetime
from uuid import UUID

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Sum
from django.shortcuts import get_object_or_404

from accounts.models import Project, Role, User
from accounts.queries import projects_of
from episodes.models import Episode
from jobs.planning import unindexed
from jobs.prepared import prepared
from judgments.models import Assignment, Judgment, Source
from judgments.queries import answers_for
from reviews.models import Gold, Review, Skip
from rubrics.models import RubricVersion

SETTLE = "review.settle"
# Among assignments: those that wait for an expert.
IN_QUEUE = Q(source=Source.EXPERT, state=Assignment.State.OPEN)
# Among judgments: people's word. A label that answers a review is that only if it stands.
SETTLED_WORD = Q(settles__isnull=False) | (Q(source=Source.IMPORT) & ~Q(assignment__then=SETTLE))


def current_gold(rubric: RubricVersion) -> QuerySet[Gold]:
    return Gold.objects.filter(
        placement__project=rubric.project_id, standard=rubric.standard, successor=None
    )


def final_word(episode: Episode, rubric: RubricVersion) -> Judgment | None:
    """What people last settled about this episode, under any rubric with the same standard."""
    return next(iter(_last_settled(episode.pk, rubric.standard)), None)


@prepared
def _last_settled(episode_id: int, standard: str) -> QuerySet[Judgment]:
    said = Judgment.objects.filter(episode=episode_id, rubric__standard=standard)
    return said.filter(SETTLED_WORD).order_by("-pk")[:1]


def open_reviews(episode: Episode, rubric: RubricVersion) -> QuerySet[Review]:
    """Those whose outcome would be its final word: any rubric with the same standard will do."""
    return _open(episode.pk, rubric.standard)


def open_reviews_now(episode: Episode, rubric: RubricVersion) -> list[Review]:
    return _open_now(episode.pk, rubric.standard)


def _open(episode_id: int, standard: str) -> QuerySet[Review]:
    unsettled = Review.objects.filter(outcome=None, withdrawn=False)
    return unsettled.filter(episode=episode_id, rubric__standard=standard)


_open_now = prepared(_open)


def unbegun(reviews: QuerySet[Review], now: datetime) -> QuerySet[Review]:
    """Those that wait, and that no expert holds or has answered."""
    begun = Assignment.objects.filter(then=SETTLE, subject=OuterRef("pk")).filter(
        ~Q(state__in=[Assignment.State.OPEN, Assignment.State.LAPSED]) | Q(leased_until__gt=now)
    )
    return reviews.filter(~Exists(begun), outcome=None, withdrawn=False)


def queue_of(project: Project) -> QuerySet[Assignment]:
    # In this form it is counted from indexes, and no episode is read.
    return Assignment.objects.filter(
        unindexed(Q(rubric__in=project.rubrics.values("pk"))),
        ~Q(episode__in=project.episodes.filter(replaced=True).values("pk")),
        IN_QUEUE,
    )


def queue_for(project: Project, expert: User) -> QuerySet[Assignment]:
    """The queue without what this expert has judged or skipped."""
    judged = Assignment.objects.filter(
        then=SETTLE,
        subject=OuterRef("subject"),
        source=Source.EXPERT,
        state__in=[Assignment.State.HELD, Assignment.State.ANSWERED],
        judge=str(expert.public_id),
    )
    skipped = Skip.objects.filter(review=OuterRef("subject"), expert=expert, active=True)
    return queue_of(project).filter(~Exists(judged), ~Exists(skipped))


def waiting_for(project: Project, expert: User) -> int:
    """The length of `queue_for`, which is quick only at finding its first few."""
    judged = Assignment.objects.filter(
        unindexed(Q(source=Source.EXPERT)),
        state=Assignment.State.ANSWERED,
        judge=str(expert.public_id),
    )
    skipped = Skip.objects.filter(expert=expert, active=True)
    done = judged.values("subject").union(skipped.values("review"))
    return queue_of(project).exclude(subject__in=done).count()


def judgments_of(review: Review) -> QuerySet[Judgment]:
    return answers_for(SETTLE, review.pk)


def done_with(review: Review) -> set[str]:
    """The public ids of the experts who have judged or skipped it."""
    skipped = review.skips.filter(active=True).values_list("expert__public_id", flat=True)
    return {*judgments_of(review).values_list("judge", flat=True), *map(str, skipped)}


def awaiting_more(project: Project) -> QuerySet[Review]:
    """The reviews that have a judgment, and wait in the queue for another."""
    answered = Assignment.objects.filter(source=Source.EXPERT, state=Assignment.State.ANSWERED)
    begun = Review.objects.filter(
        unindexed(Q(outcome__isnull=True)), pk__in=answered.values("subject")
    )
    return begun.filter(_is_queued(project, "pk"))


def skips_of(project: Project) -> QuerySet[Skip]:
    """The skips that stand, on episodes that still wait."""
    return Skip.objects.filter(_is_queued(project, "review"), active=True)


def _is_queued(project: Project, review: str) -> Exists:
    ours = Assignment.objects.filter(then=SETTLE, subject=OuterRef(review))
    queued = Q(source=Source.EXPERT, episode__project=project, episode__replaced=False)
    return Exists(ours.filter(unindexed(queued), state=Assignment.State.OPEN))


def assignments_of(user: User) -> QuerySet[Assignment]:
    """Those that were leased to this expert, in the projects where they still are one."""
    theirs = Assignment.objects.filter(
        source__in=[Source.EXPERT, Source.TRAINEE],
        judge=str(user.public_id),
        episode__project__in=projects_of(user, Role.EXPERT),
    )
    return theirs.select_related("episode", "rubric__project")


def access_assignment(user: User, public_id: UUID) -> Assignment:
    return get_object_or_404(assignments_of(user), public_id=public_id)


def settled_reviews(rubric: RubricVersion) -> QuerySet[Review]:
    """The reviews with an outcome, but for those of episodes that have gone back to experts."""
    reviews = Review.objects.filter(
        rubric__project=rubric.project_id, rubric__standard=rubric.standard
    )
    pending = reviews.filter(episode=OuterRef("episode"), outcome=None, withdrawn=False)
    return reviews.filter(~Exists(pending), outcome__isnull=False)


def usable_gold(rubric: RubricVersion) -> QuerySet[Gold]:
    return current_gold(rubric).filter(episode__replaced=False)


def seconds_per_episode(judgments: QuerySet[Judgment]) -> float | None:
    """The mean time that these judgments took, with second and third opinions included."""
    timed = judgments.exclude(seconds=None)
    seen = timed.aggregate(total=Sum("seconds"), episodes=Count("episode", distinct=True))
    return seen["total"] / seen["episodes"] if seen["episodes"] else None
