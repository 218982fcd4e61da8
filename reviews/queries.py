from uuid import UUID

from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404

from accounts.models import Project, Role, User
from accounts.queries import projects_of
from episodes.models import Episode
from judgments.models import Assignment, Judgment, Source
from reviews.models import Gold, Review
from rubrics.models import RubricVersion


def current_gold(rubric: RubricVersion) -> QuerySet[Gold]:
    return Gold.objects.filter(
        episode__project=rubric.project_id, standard=rubric.standard, successor=None
    )


def final_word(episode: Episode, rubric: RubricVersion) -> Judgment | None:
    """What people last settled about this episode, under any rubric with the same standard."""
    said = episode.judgments.filter(rubric__standard=rubric.standard)
    return said.filter(Q(source=Source.IMPORT) | Q(settles__isnull=False)).order_by("pk").last()


def open_reviews(then: str, subject: int, episode: Episode) -> QuerySet[Review]:
    return episode.reviews.filter(then=then, subject=subject, outcome=None, withdrawn=False)


def queue_of(project: Project) -> QuerySet[Assignment]:
    return Assignment.objects.filter(
        episode__project=project,
        episode__replaced=False,
        source=Source.EXPERT,
        state=Assignment.State.OPEN,
    )


def access_assignment(user: User, public_id: UUID) -> Assignment:
    """An expert sees an assignment only while they are the last to have leased it."""
    theirs = Assignment.objects.filter(
        source=Source.EXPERT,
        judge=str(user.public_id),
        episode__project__in=projects_of(user, Role.EXPERT),
    )
    return get_object_or_404(
        theirs.select_related("episode", "rubric__project"), public_id=public_id
    )
