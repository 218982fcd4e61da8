"""Each task acts only on a submission in its own state, so running one twice does no harm."""

import logging
import time
from collections.abc import Callable

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import QuerySet

from accounts.actions import tell
from batches.actions import submit_batch
from batches.importing import read_dataset, what_lapses
from batches.labelling.actions import take_placed
from batches.labelling.placing import split
from batches.submissions import downloads, moves, uploads
from batches.submissions.actions import START, release
from batches.submissions.allowed import ensure_contained
from batches.submissions.models import Submission
from batches.submissions.queries import labels_of, read_labels, rubric_for
from batches.submissions.reading import Found, describe, name_meant
from checks.actions import ensure_measured
from episodes import formats
from episodes.actions import store_episodes
from episodes.formats import roles
from episodes.formats.folders import READINGS, Choice
from episodes.held import held_by
from episodes.models import Episode
from episodes.places import open_place
from evaluators import drafting
from inputs.buckets import Unavailable
from inputs.disk import DISK_FULL, is_disk_full
from inputs.errors import BadInput
from inputs.hub.address import parse, with_commit
from jobs.actions import Later, enqueue, task
from jobs.models import Queue
from reviews import label_names
from reviews.gold import keep_for_training
from rubrics.actions import publish
from rubrics.queries import rubric_in_use
from rubrics.standards import standard_for

PROGRESS_S = 0.5
State = Submission.State
logger = logging.getLogger(__name__)


def _fail(submission_id: int, cause: str) -> None:
    """Mark a submission whose job has stopped, so that it can be tried again or discarded."""
    row = Submission.objects.filter(pk=submission_id, state__in=(State.IMPORTING, State.STARTING))
    row.update(state=State.FAILED, error=uploads.without_folders(cause))


def _go_on_undrafted(submission_id: int, cause: str) -> None:
    row = Submission.objects.filter(pk=submission_id, state=State.DRAFTING)
    row.update(state=State.READY, error=uploads.without_folders(cause))


@task(Queue.DECODE, give_up=_fail)
def import_dataset(submission_id: int) -> None:
    _attempt(_import, submission_id, State.IMPORTING, otherwise=State.FAILED)


@task(Queue.JUDGE, give_up=_go_on_undrafted)
def draft_rubric(submission_id: int) -> None:
    _attempt(_draft, submission_id, State.DRAFTING, otherwise=State.READY)


@task(Queue.DECIDE, give_up=_fail)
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
        if is_disk_full(error):
            cause = DISK_FULL
        elif not isinstance(error, BadInput | Unavailable):
            logger.exception("Submission %s failed", submission_id)
            cause = f"{type(error).__name__}: {error}"
        storable = cause.replace("\0", "").encode(errors="replace").decode()
        row.update(state=otherwise, error=uploads.without_folders(storable))


def _import(submission: Submission, row: QuerySet[Submission]) -> None:
    (dataset, commit), project = _open(submission, row), submission.project
    labels = read_labels(submission, dataset.episodes) if submission.has_labels else None
    reference = submission.reference and name_meant(submission.reference, dataset.episodes)
    rubric, inferred = rubric_for(submission, labels)
    sources = roles.override(dataset.episodes, rubric.checks.streams)
    found = describe(dataset, labels)
    if commit:
        found.commit = commit
        found.notes.insert(0, f"{submission.source} was read at commit {commit}.")
    found.notes += labels.how_read(rubric) if labels else []
    found.notes = list(map(uploads.without_folders, found.notes))
    row.update(total=len(sources), imported=0, found=found.model_dump(), reference=reference)
    drafts, told = [], time.monotonic()
    for draft in read_dataset(sources, project):
        drafts.append(draft)
        if time.monotonic() > told + PROGRESS_S:
            row.update(imported=len(drafts))
            told = time.monotonic()
    with transaction.atomic():
        project.lock()
        if not row.exists():
            return
        before = moves.known_states(drafts, project)
        episodes = store_episodes(drafts, project=project)
        standard = standard_for(rubric, project, inferred=inferred)
        labels, _ = split(labels, episodes, name=submission.name, standard=standard)
        # Now, since another import may rename these episodes before this one is confirmed.
        labels, moved = label_names.bind(
            labels, episodes, project=project, current_names=submission.current_names
        )
        found.notes += moved
        found.lapses = what_lapses(episodes, standard, labels, project=project)
        ids = [episode.pk for episode in episodes]
        states = moves.overwritten(before, episodes) | row.get().overwritten
        row.update(imported=len(ids), episodes=ids, overwritten=states, found=found.model_dump())
        if row.filter(confirmed=True).update(state=State.STARTING):
            enqueue(START, [submission.pk], project=submission.project_id)
        row.update(state=State.READY)


def _open(submission: Submission, row: QuerySet[Submission]) -> tuple[formats.Dataset, str]:
    """The dataset, and its commit if it is on the Hub."""
    place, commit = submission.source, ""
    if address := parse(place):
        path, commit = downloads.fetch(address, submission, row)
        place = str(path)
    elif submission.origin == Submission.Origin.PLACE:
        ensure_contained(place)
    try:
        given = next((one for one in READINGS if one == submission.videos), None)
        return open_place(place, Choice(given, lambda _: held_by([submission.project]))), commit
    except formats.NotRead:
        raise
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
    drafted = drafting.draft(in_use.definition, good)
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
        standard = standard_for(rubric, project, inferred=inferred)
        labels, answers = split(labels, episodes, name=submission.name, standard=standard)
        labels, moved = label_names.bind(labels, episodes, project=project, again=True)
        if answers:
            take_placed(answers, project=project, actor=actor)
        # By API or command, nobody saw these on the page that confirms a dataset.
        lapses = [*moved, *what_lapses(episodes, standard, labels, project=project)]
        if lapses:
            text = " ".join([f"{submission.name}:", *lapses])
            tell(project, text, kind="lapsed", key=str(submission.public_id))
        version = rubric_in_use(project)
        if not version or version.digest != rubric.digest:
            version = publish(rubric, project=project, actor=actor, inferred=inferred)
        # Before the labels go in, since they could place it in a held-out pool.
        if (good := _good(submission, episodes)) and not keep_for_training(good, version):
            raise BadInput(f"{good.name} is held-out gold already. Choose another good episode.")
        commit = Found.model_validate(submission.found).commit
        intakes = submit_batch(
            episodes,
            name=with_commit(submission.name, commit) if commit else submission.name,
            rubric=version,
            actor=actor,
            labels=labels,
            release_alone=submission.release_alone,
        )
        batch = max(intake.batch_id for intake in intakes)
        row.update(state=State.SUBMITTED, batch=batch, overwritten={})


def _good(submission: Submission, episodes: list[Episode]) -> Episode | None:
    return next((episode for episode in episodes if episode.name == submission.reference), None)
