from collections.abc import Sequence
from uuid import UUID

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from accounts.models import Project, Role, User
from accounts.queries import projects_of
from batches.importing import what_lapses
from batches.outcome_labels import read_flags
from batches.queries import batches_of
from batches.submissions.models import Submission
from batches.submissions.reading import Found
from episodes import formats
from inputs.locations import locate
from judgments.queries import peoples_answers
from reviews import label_names
from reviews.labels import LabelFile
from rubrics import files
from rubrics.queries import rubric_in_use
from rubrics.schema import Rubric
from rubrics.standards import standard_for


def submissions_of(project: Project) -> QuerySet[Submission]:
    return project.submissions.defer("episodes", "overwritten", "draft").order_by("-pk")


def unfinished(project: Project) -> QuerySet[Submission]:
    """Those that have made no batch yet, failed ones included, the newest first."""
    return submissions_of(project).exclude(state=Submission.State.SUBMITTED)


def access_submission(user: User, public_id: UUID) -> Submission:
    theirs = Submission.objects.filter(project__in=projects_of(user, Role.CUSTOMER))
    return get_object_or_404(theirs.defer("episodes", "overwritten"), public_id=public_id)


def may_draft(project: Project) -> bool:
    """Whether there is no batch yet. Later, other reasons would set aside experts' work."""
    return not batches_of(project).exists()


def draft_of(submission: Submission) -> Rubric | None:
    """Its drafted rubric, until the one in use is edited, or a batch is judged by that."""
    in_use = rubric_in_use(submission.project)
    is_current = in_use and in_use.digest == submission.drafted_from
    if submission.draft and is_current and may_draft(submission.project):
        return Rubric.model_validate(submission.draft)
    return None


def rubric_for(submission: Submission, labels: LabelFile | None) -> tuple[Rubric, bool]:
    """The rubric that it would be judged by, and whether nobody wrote that."""
    in_use, draft = rubric_in_use(submission.project), draft_of(submission)
    rubric = draft or (in_use.definition if in_use else files.load("default"))
    inferred = not in_use or in_use.inferred
    if labels:
        if inferred:
            rubric = labels.infer_rubric(rubric, peoples_answers(in_use) if in_use else ())
        labels.answers(rubric)
    return rubric, inferred and not draft


def lapses_of(submission: Submission, labels: LabelFile | None) -> list[str]:
    """What confirming would void. It is counted again if the rubric has changed since."""
    project = submission.project
    in_use = rubric_in_use(project)
    if in_use is None or in_use.chosen_at < submission.created_at:
        return Found.model_validate(submission.found).lapses
    rubric, inferred = rubric_for(submission, labels)
    standard = standard_for(rubric, project, inferred=inferred)
    return what_lapses(submission.load_episodes(), standard, labels, project=project)


def labels_of(submission: Submission) -> LabelFile | None:
    if not submission.has_labels:
        return None
    return read_labels(submission, [episode.source for episode in submission.load_episodes()])


def read_labels(submission: Submission, sources: Sequence[formats.Episode]) -> LabelFile:
    if submission.outcome_labels:
        return read_flags(sources)
    labels = LabelFile.read(locate(submission.labels), sources, strict=False)
    label_names.ensure_known(labels, submission.project)
    return labels
