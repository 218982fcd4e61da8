import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from math import inf

from django.db import transaction
from django.db.models import QuerySet

from accounts.actions import tell
from accounts.draws import uniform
from accounts.models import Project, User
from batches import transitions
from batches.clocks import level_of
from batches.facts import ADVANCE
from batches.models import Batch, Intake
from batches.queries import batches_of
from batches.rework.links import link_originals, unlink_namesakes
from batches.states import PENDING, SHELVED, State
from checks.models import Measured
from checks.queries import basis_of
from contests.examples import least_for_a_certificate
from episodes.actions import FOLLOW, mark_replaced
from episodes.models import Episode
from inputs.errors import BadInput, Conflict
from jobs.actions import enqueue, enqueue_anew
from judgments.actions import position
from judgments.models import Judgment
from records.chunking import chunks
from records.statements import digest
from reviews.actions import retire_reviews, withdraw_reviews
from reviews.gold import import_labels
from reviews.labels import LabelFile
from reviews.queries import open_reviews, queue_of
from rubrics.models import RubricVersion

ADMIT = "intake.admit"


@transaction.atomic
def submit_batch(
    episodes: list[Episode],
    *,
    name: str,
    rubric: RubricVersion,
    actor: User,
    labels: LabelFile | None = None,
    blind_labels: bool = False,
    release_alone: bool = False,
) -> list[Intake]:
    """Start these episodes on their way. Those new to the project form a new batch.

    Labels go in with them, so that no gate or panel decides an episode that has one.
    With `release_alone`, the new batch is a delivery of its own.
    """
    project = rubric.project
    project.lock()
    mark_replaced(episodes, project=project)
    episodes, labels = _without_erased(episodes, labels, project)
    unlink_namesakes(episodes)
    if unlinked := link_originals(episodes, rubric):
        tell(project, unlinked, kind="unlinked", key=digest(unlinked))
    moved = _shelve_elsewhere(episodes, rubric) | transitions.note_replaced(project)
    by_name = {episode.name: episode for episode in episodes}
    labelled = (
        import_labels(labels, by_name, rubric=rubric, actor=actor, blind=blind_labels)
        if labels
        else []
    )

    known = {intake.episode_id: intake for intake in rubric.intakes.all()}
    new = _open_batches([e for e in episodes if e.pk not in known], name=name, rubric=rubric)
    drawn = [] if labels and labels.is_outcome_flags else labelled
    _set_up_batches(new, drawn, release_alone=release_alone)
    measured = dict(
        Measured.objects.filter(episode__project=project).values_list("episode", "basis")
    )
    changed = {judgment.episode_id for judgment in labelled} | {
        one.pk for one in episodes if one.pk not in measured or measured[one.pk] != basis_of(one)
    }
    # What was answered while an episode's files were away has decided nothing yet.
    idle = rubric.intakes.filter(PENDING).exclude(episode__in=queue_of(project).values("episode"))
    changed |= moved | set(idle.values_list("episode", flat=True))
    again = [intake for episode, intake in known.items() if episode in changed]
    in_order = sorted([*new, *again], key=lambda intake: intake.position)
    enqueue_anew(ADMIT, [intake.pk for intake in in_order], project=project.pk)
    # A batch that is not running admits nothing, but must follow what people said meanwhile.
    stopped = set(rubric.batches.exclude(state=Batch.State.RUNNING).values_list("pk", flat=True))
    back = [one for one in again if one.episode_id in moved]
    measured_back = (one for one in back if one.state != State.UNMEASURED)
    enqueue(ADVANCE, [i.pk for i in measured_back if i.batch_id in stopped], project=project.pk)
    # A decision that was shelved while its episode moved on still names the old files.
    enqueue(FOLLOW, [one.episode_id for one in back], project=project.pk)

    known.update((intake.episode_id, intake) for intake in new)
    return [known[episode.pk] for episode in episodes]


def is_in_a_release(intakes: QuerySet[Intake]) -> bool:
    """Whether a release that is not yet signed covers any of them."""
    return intakes.filter(delivery__isnull=False, delivery__record=None).exists()


def ensure_no_release_of(intakes: QuerySet[Intake]) -> None:
    """Refuse to judge again what a release is checking, since that would be a second draw."""
    if is_in_a_release(intakes):
        raise Conflict(
            "release_under_way",
            "A release is checking these episodes, so they cannot be judged under another rubric "
            "yet. Finish it or stop it first, with `keepset release`.",
        )


def _without_erased(
    episodes: list[Episode], labels: LabelFile | None, project: Project
) -> tuple[list[Episode], LabelFile | None]:
    erased = set(project.episodes.filter(erasure__gt=0).values_list("pk", flat=True))
    if not (gone := {one.name for one in episodes if one.pk in erased}):
        return episodes, labels
    if not (left := [one for one in episodes if one.pk not in erased]):
        raise BadInput("Every episode of this dataset has been erased from this project.")
    if labels:
        labels = replace(labels, rows={k: v for k, v in labels.rows.items() if k not in gone})
    return left, labels


def _shelve_elsewhere(episodes: Sequence[Episode], rubric: RubricVersion) -> set[int]:
    """Shelve these episodes under other rubric versions. Returns the ids of those that moved."""
    ours = {episode.pk for episode in episodes}
    active = Intake.objects.filter(~SHELVED, rubric__project=rubric.project_id)
    elsewhere = active.exclude(rubric=rubric).select_related("episode", "rubric")
    moved = [intake for intake in elsewhere if intake.episode_id in ours]
    for some in chunks(moved):
        ensure_no_release_of(Intake.objects.filter(pk__in=[intake.pk for intake in some]))
    for some in chunks(moved):
        transitions.shelve(Intake.objects.filter(pk__in=[intake.pk for intake in some]))
        transitions.restore(rubric.intakes.filter(episode__in=[one.episode_id for one in some]))
    for intake in moved:
        reviews = open_reviews(intake.episode, intake.rubric)
        if intake.rubric.standard == rubric.standard:
            withdraw_reviews(reviews)
        else:
            retire_reviews(reviews)
    return {intake.episode_id for intake in moved}


def _open_batches(episodes: Sequence[Episode], *, name: str, rubric: RubricVersion) -> list[Intake]:
    """Admit these episodes. Those that first came in different batches stay in different ones.

    A certificate covers a batch, and gold that was drawn from one says nothing of another.
    """
    earlier = Intake.objects.filter(rubric__project=rubric.project_id).order_by("-pk")
    first_batch = dict(earlier.values_list("episode", "batch"))
    names = dict(batches_of(rubric.project).values_list("pk", "name"))
    together: dict[int | None, list[Episode]] = defaultdict(list)
    for episode in episodes:
        together[first_batch.get(episode.pk)].append(episode)
    return [
        intake
        for batch in sorted(together, key=lambda pk: pk or inf)
        for intake in _open_batch(
            together[batch],
            name=names[batch] if batch and len(together) > 1 else name,
            rubric=rubric,
            again=batch is not None,
        )
    ]


def _open_batch(
    episodes: Sequence[Episode], *, name: str, rubric: RubricVersion, again: bool
) -> list[Intake]:
    batch = Batch.objects.create(
        rubric=rubric,
        name=_unused(name, rubric),
        population=digest(sorted(e.digest for e in episodes)),
        fresh_level=level_of(rubric.definition.audits.fresh_rate),
    )
    # Episodes that are judged again get new clocks, since their audits have told of the old ones.
    key, purpose = rubric.project.draw_key, f"audit {batch.pk}" if again else "audit"
    clocks = (level_of(uniform(key, purpose, episode.digest)) for episode in episodes)
    return transitions.admit(
        Intake(
            batch=batch,
            episode=episode,
            rubric=rubric,
            position=position(episode, rubric),
            clock=clock,
            audited=clock <= batch.fresh_level,
        )
        for episode, clock in zip(episodes, clocks, strict=True)
    )


def _set_up_batches(
    new: Sequence[Intake], labelled: Sequence[Judgment], *, release_alone: bool
) -> None:
    dropped = {label.episode_id for label in labelled if label.verdict != "keep"}
    failures = Counter(intake.batch_id for intake in new if intake.episode_id in dropped)
    for batch in {intake.batch for intake in new}:
        batch.released_alone = release_alone
        batch.awaits_round = failures[batch.pk] >= least_for_a_certificate(batch.rubric.definition)
        batch.save(update_fields=["released_alone", "awaits_round"])


def _unused(name: str, rubric: RubricVersion) -> str:
    """The name, numbered if the project has it already, since people choose a batch by name."""
    batches = Batch.objects.filter(rubric__project=rubric.project_id)
    taken = set(batches.values_list("name", flat=True))
    if name not in taken:
        return name
    stem = re.sub(r" \(\d+\)$", "", name)
    stem = stem if stem in taken else name
    return next(free for n in count(2) if (free := f"{stem} ({n})") not in taken)
