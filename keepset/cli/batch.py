import json
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from inputs.errors import BadInput
from inputs.text import printable
from keepset.cli.boot import boot
from keepset.cli.wording import counted

if TYPE_CHECKING:
    from accounts.models import Project
    from web.start.status import BatchStatus, SubmissionStatus

project_option = click.option("--project", "named", required=True, help="Its name or id.")
follow_option = click.option(
    "--follow", is_flag=True, help="Wait until only people's work is left, doing it if need be."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print what the API would.")


@click.group("batch")
def command() -> None:
    """Submit a dataset to a project, and follow it."""


@command.command()
@click.argument("place", metavar="PATH")
@project_option
@click.option("--name", default="", help="The batch's. By default, the dataset's own.")
@click.option("--labels", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--current-names", is_flag=True, help="The label file names the episodes as they are now."
)
@click.option("--reference", default="", metavar="EPISODE", help="One good episode.")
@click.option("--release-alone", is_flag=True, help="Bound the batch by a release of its own.")
@click.option(
    "--videos", type=click.Choice(["cameras", "takes"]), help="What the videos in one folder are."
)
@follow_option
@json_option
def submit(
    place: str,
    named: str,
    name: str,
    labels: Path | None,
    current_names: bool,
    reference: str,
    release_alone: bool,
    videos: str | None,
    follow: bool,
    as_json: bool,
) -> None:
    """Hand a folder, file, archive or s3:// address to the server's workers."""
    boot()
    from django.core.files import File

    from accounts.actions import OWNER, ensure_user
    from accounts.queries import project_named
    from batches.submissions import actions
    from inputs.locations import locate
    from web.start.status import status_of

    project, where = project_named(named), locate(place)
    if isinstance(where, Path) and not (where := where.absolute()).exists():
        raise BadInput(f"{place} does not exist.")
    with ExitStack() as stack:
        submission = actions.submit(
            project,
            actor=ensure_user(OWNER),
            place=str(where),
            trusted=True,
            labels=File(stack.enter_context(labels.open("rb")), labels.name) if labels else None,
            current_names=current_names,
            release_alone=release_alone,
            videos=videos or "",
            name=name,
            reference=reference,
            confirmed=True,
        )
    stopped = _follow(project) if follow else []
    submission.refresh_from_db()
    if submission.state == submission.State.FAILED:
        raise BadInput(submission.error)
    said = status_of(submission)
    click.echo(said.model_dump_json() if as_json else printable(_about(said)))
    for remark in [*said.found.notes, *said.found.lapses]:
        click.echo(printable(remark), err=True)
    if not follow:
        click.echo(
            f"Follow it: keepset batch status --project {project.public_id} --follow", err=True
        )
    _tell(stopped)


@command.command()
@project_option
@follow_option
@json_option
def status(named: str, follow: bool, as_json: bool) -> None:
    """List a project's unfinished submissions and its batches, the newest first."""
    boot()
    from accounts.queries import project_named
    from batches.queries import batches_of
    from batches.submissions.queries import unfinished
    from web.start.status import batch_statuses, status_of

    project = project_named(named)
    stopped = _follow(project) if follow else []
    waiting = [status_of(one) for one in unfinished(project)]
    batches = batch_statuses(list(batches_of(project)))
    if as_json:
        submissions = [one.model_dump(mode="json") for one in waiting]
        listed = [one.model_dump(mode="json") for one in batches]
        click.echo(json.dumps({"submissions": submissions, "batches": listed}))
    else:
        for line in [*map(_about, waiting), *map(_about_batch, batches)] or ["No batches yet."]:
            click.echo(printable(line))
    _tell(stopped)


def _follow(project: "Project") -> list[str]:
    """Returns why any work has stopped."""
    from jobs.models import Job, Queue
    from keepset.cli.summary import progress_bars
    from keepset.waiting import finish

    with progress_bars() as progress:
        finish(project, progress, {"Importing and measuring": Queue.DECODE, "Judging": Queue.JUDGE})
    stopped = Job.objects.filter(project=project.pk, due_at=None)
    return sorted(set(stopped.values_list("error", flat=True)))


def _tell(stopped: list[str]) -> None:
    for why in stopped:
        click.echo(printable(f"Some work has stopped: {why}"), err=True)
    if stopped:
        raise click.exceptions.Exit(1)


def _about(submission: "SubmissionStatus") -> str:
    if submission.batch:
        return _about_batch(submission.batch)
    read = f"{submission.imported:,} of {counted(submission.episodes, 'episode')} imported."
    detail = submission.error or (read if submission.episodes else "")
    return f"{submission.name}: {submission.state}. {detail}".rstrip()


def _about_batch(batch: "BatchStatus") -> str:
    return (
        f"{batch.name}: {batch.state}. {batch.measured:,} of {counted(batch.episodes, 'episode')} "
        f"measured; {batch.keep:,} keep, {batch.rework:,} rework, {batch.reject:,} reject, "
        f"{batch.pending:,} pending."
    )
