"""What `keepset label` and `keepset release` do."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.progress import Progress

from accounts.actions import OWNER, ensure_user
from accounts.models import Project
from audits.release import actions as releases
from audits.release.status import outlooks, releases_of, under_way
from batches.labelling.actions import take_labels
from batches.models import Intake
from batches.states import CURRENT
from batches.unkeepable import about_refused_keeps
from inputs.errors import BadInput
from jobs.actions import retry_failed
from jobs.models import Queue
from keepset import advising, telling
from keepset.waiting import Stopped, finish, stopped_work
from records.keys import signing_key
from reviews.labels import LabelFile


@dataclass(frozen=True)
class Done:
    lines: Sequence[str]
    stopped: Stopped
    owes_labels: bool = False


def label(
    labels: LabelFile,
    project: Project,
    progress: Progress,
    *,
    blind: bool = False,
    current_names: bool = False,
) -> Done:
    # Without it, decisions would wait for ever.
    signing_key()
    unsigned = list(under_way(project).values_list("pk", flat=True))
    taken = take_labels(
        labels, project=project, actor=ensure_user(OWNER), blind=blind, current_names=current_names
    )
    stopped = _finish(project, progress)
    ours = releases_of(project).filter(pk__in=unsigned).order_by("pk")
    lines = [
        *telling.about_taken(taken),
        *telling.about_ignored(labels),
        *about_refused_keeps(Intake.objects.filter(CURRENT, rubric__project=project)),
        "",
        *telling.about_project(project),
        *(line for one in ours for line in telling.about_release(one)),
        *telling.next_steps(project),
        telling.about_the_table(project),
    ]
    return Done(lines, stopped)


def release(
    project: Project, progress: Progress, *, stop: bool = False, dry_run: bool = False
) -> Done:
    signing_key()
    owner, ours = ensure_user(OWNER), list(under_way(project))
    if dry_run:
        return Done(_preview(project), stopped_work(project, ~advising.jobs_of(project)))
    stopped = _finish(project, progress)
    if stop:
        if not ours and outlooks(project):
            raise BadInput(
                "No release is under way, so there is none to stop. `keepset release` begins one."
            )
        for one in ours:
            releases.stop(one, actor=owner)
    # One that the queued work has just finished must not be followed by another unasked.
    elif not ours:
        ours = releases.begin(project, actor=owner)
    if ours:
        finish(project, progress, {})
    now = list(releases_of(project).filter(pk__in=[one.pk for one in ours]).order_by("pk"))
    lines = [line for one in now for line in telling.about_release(one)]
    return Done(
        [*(lines or telling.about_no_release(project)), *telling.next_steps(project)],
        stopped,
        owes_labels=any(one.delivery.record_id is None for one in now),
    )


def _preview(project: Project) -> list[str]:
    if begun := list(under_way(project)):
        about = (telling.about_release(one) + telling.about_stopping(one) for one in begun)
        return [line for lines in about for line in lines]
    if expected := outlooks(project):
        begins = f"Nothing has begun. To begin: {telling.command('release', project)}"
        return [*map(telling.about_outlook, expected), begins]
    return telling.about_no_release(project)


def _finish(project: Project, progress: Progress) -> Stopped:
    # Advice costs money, so what is left of it goes on only when its adviser is named again.
    wanted = ~advising.jobs_of(project)
    retry_failed(project=project.pk, among=wanted)
    finish(project, progress, {"Measuring": Queue.DECODE, "Judging": Queue.JUDGE})
    return stopped_work(project, wanted)
