"""Each task acts only on a submission in its own state, so running one twice does no harm."""

import logging
import time
from collections.abc import Callable

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import QuerySet

from batches.actions import submit_batch
from batches.submissions import uploads
from batches.submissions.actions import START, release
from batches.submissions.allowed import ensure_contained
from batches.submissions.models import Submission
from batches.submissions.queries import labels_of, rubric_for
from batches.submissions.reading import describe, name_meant, regroup
from checks.actions import ensure_measured
from episodes import formats
from episodes.actions import import_episodes
from episodes.formats import roles
from episodes.models import Episode
from episodes.places import open_place
from evaluators import drafting
from inputs.buckets import Unavailable
from inputs.errors import BadInput
from inputs.locations import locate
from jobs.actions import Later, owe, task
from jobs.models import Queue
from reviews.gold import keep_for_training
from reviews.labels import LabelFile
from rubrics.actions import publish
from rubrics.queries import rubric_in_use

PROGRESS_S = 0.5
State = Submission.State
logger = logging.getLogger(__name__)


@task(Queue.DECODE)
def import_dataset(submission_id: int) -> None:
    _attempt(_import, submission_id, State.IMPORTING, otherwise=State.FAILED)


@task(Queue.JUDGE)
def draft_rubric(submission_id: int) -> None:
    _attempt(_draft, submission_id, State.DRAFTING, otherwise=State.READY)


@task(Queue.DECIDE)
def start(submission_id: int) -> None:
    _attempt(_start, submission_id, State.STARTING, otherwise=State.FAILED)


def _attempt(
    step: Callable[[Submission, QuerySet[Submission]], None],
    submission_id: int,
    state: Submission.State,
    *,
    otherwise: Submission.State,
) -> None:
    row = Submission.objects.filter(pk=submission_id, state=state)
    if (submission := row.first()) is None:
        return
    try:
        step(submission, row)
    except (OperationalError, InterfaceError, Later):
        raise
    except Exception as error:
        # Somebody is watching this row, and must not be left with a bar that never ends.
        cause = str(error)
        if not isinstance(error, BadInput | Unavailable):
            logger.exception("Submission %s failed", submission_id)
            cause = f"{type(error).__name__}: {error}"
        storable = cause.replace("\0", "").encode(errors="replace").decode()
        row.update(state=otherwise, error=uploads.without_folders(storable))


def _import(submission: Submission, row: QuerySet[Submission]) -> None:
    dataset = _open(submission, row)
    sources, labels = dataset.episodes, None
    if submission.labels:
        labels = LabelFile.read(locate(submission.labels), sources)
        sources = regroup(sources, labels)
    reference = submission.reference and name_meant(submission.reference, sources)
    sources = roles.override(sources, rubric_for(submission, labels)[0].checks.streams)
    found = describe(dataset, labels)
    found.notes = list(map(uploads.without_folders, found.notes))
    row.update(total=len(sources), imported=0, found=found.model_dump(), reference=reference)
    ids, told = [], time.monotonic()
    try:
        for episode in import_episodes(sources, project=submission.project):
            ids.append(episode.pk)
            if time.monotonic() > told + PROGRESS_S:
                row.update(imported=len(ids))
                told = time.monotonic()
    finally:
        # Even of half an import, so that discarding it leaves nothing.
        row.update(imported=len(ids), episodes=ids)
    with transaction.atomic():
        if row.filter(confirmed=True).update(state=State.STARTING):
            owe(START, [submission.pk], project=submission.project_id)
        row.update(state=State.READY)


def _open(submission: Submission, row: QuerySet[Submission]) -> formats.Dataset:
    if submission.origin == Submission.Origin.PLACE:
        ensure_contained(submission.source)
    try:
        return open_place(submission.source)
    except BadInput:
        # Trying again cannot mend an upload that is no dataset, so it is not kept.
        if submission.origin == Submission.Origin.UPLOAD and row.update(source=""):
            release(submission.source)
        raise


def _draft(submission: Submission, row: QuerySet[Submission]) -> None:
    in_use, good = rubric_in_use(submission.project), _good(submission, submission.load_episodes())
    if not (in_use and good):
        raise BadInput("A draft needs a rubric to start from, and a good episode.")
    ensure_measured(good)
    drafted = drafting.draft(in_use.rubric, good)
    row.update(state=State.READY, draft=drafted.content(), drafted_from=in_use.digest)


def _start(submission: Submission, row: QuerySet[Submission]) -> None:
    project, actor = submission.project, submission.made_by
    episodes, labels = submission.load_episodes(), labels_of(submission)
    with transaction.atomic():
        project.lock()
        if not row.exists():
            return
        is_stale = any(one.replaced and not one.erasure_id for one in episodes)
        if len(episodes) < submission.total or is_stale:
            raise BadInput("The dataset has changed since it was read. Try again.")
        rubric, inferred = rubric_for(submission, labels)
        version = rubric_in_use(project)
        if not version or version.digest != rubric.digest:
            version = publish(rubric, project=project, actor=actor, inferred=inferred)
        # Before the labels go in, since they could place it in a held-out pool.
        if (good := _good(submission, episodes)) and not keep_for_training(good, version):
            raise BadInput(f"{good.name} is held-out gold already. Choose another good episode.")
        intakes = submit_batch(
            episodes, name=submission.name, rubric=version, actor=actor, labels=labels
        )
        row.update(state=State.SUBMITTED, batch=max(intake.batch_id for intake in intakes))


def _good(submission: Submission, episodes: list[Episode]) -> Episode | None:
    return next((episode for episode in episodes if episode.name == submission.reference), None)
