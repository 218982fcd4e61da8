"""Tuning a check in a project: a new rubric version, under which its batches are judged again."""

from dataclasses import dataclass

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from accounts.models import Project, User
from batches.models import Batch, IntakeSummary, Rejudging
from batches.queries import batches_of
from batches.rejudging import ask_to_rejudge
from batches.rubric_changes import put_in_use
from rubrics.models import RubricVersion
from rubrics.retuning import differs_only_in_tuning
from rubrics.schema import Rubric
from rubrics.standards import version_for


@dataclass(frozen=True)
class Reach:
    """Which of a project's batches follow a change of tuning."""

    following: list[Batch]
    # Cancelled, or under a rubric that differs in more than its tuning.
    staying: list[Batch]


@transaction.atomic
def tune(draft: Rubric, *, in_use: RubricVersion, actor: User) -> RubricVersion:
    """Put a retuned rubric in use. Raises `Conflict`, and does nothing, during a release."""
    project = in_use.project
    project.lock()
    following = reach_of(draft, in_use).following
    version = put_in_use(draft, project=project, actor=actor, inferred=in_use.inferred)
    ask_to_rejudge(following, rubric=version, actor=actor)
    return version


def reach_of(draft: Rubric, in_use: RubricVersion) -> Reach:
    version = version_for(draft, in_use.project, inferred=in_use.inferred)
    # A new version in use cancels these requests, so it must take them over.
    asked = set(Rejudging.objects.filter(rubric=in_use).values_list("batch", flat=True))
    reach = Reach([], [])
    for batch in live_batches(in_use.project):
        is_alike = batch.rubric.standard == version.standard and differs_only_in_tuning(
            batch.rubric.definition, draft
        )
        follows = batch.pk in asked or (is_alike and batch.state != Batch.State.CANCELLED)
        if batch.rubric_id != version.pk:
            (reach.following if follows else reach.staying).append(batch)
    return reach


def live_batches(project: Project) -> QuerySet[Batch]:
    """Those that still hold a current episode."""
    current = IntakeSummary.objects.filter(project=project, batch=OuterRef("pk"), current=True)
    return batches_of(project).filter(Exists(current))
