from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import click

from inputs.errors import BadInput
from keepset.cli.boot import boot

if TYPE_CHECKING:
    from operations.erasing.footage import Plan
    from records.models import Record

SHOWN = 10
BEYOND_REACH = (
    "Beyond reach: bundles and exports that were downloaded, backups, and what was sent to "
    "builders or to models. On each other machine, run `keepset erase finish`."
)


def asking(function: Callable[..., None]) -> Any:
    yes = click.option("--yes", is_flag=True, help="Do not ask first.")
    dry = click.option("--dry-run", is_flag=True, help="Say what would go, and erase nothing.")
    return yes(dry(function))


@click.group("erase")
def command() -> None:
    """Erase footage or a person for good. The log stays valid."""


@command.command()
@click.argument("names", metavar="[EPISODE]...", nargs=-1)
@click.option("--project", "project_name", metavar="NAME", required=True)
@click.option("--group", "groups", multiple=True, help="Every episode of this recording session.")
@click.option("--batch", "batches", multiple=True, help="Every episode of it, by name or id.")
@click.option(
    "--shared",
    type=click.Choice(["erase", "leave"]),
    help="Where an uploaded file holds other episodes too: erase those, or leave the file.",
)
@asking
def footage(
    names: tuple[str, ...],
    project_name: str,
    groups: tuple[str, ...],
    batches: tuple[str, ...],
    shared: str | None,
    yes: bool,
    dry_run: bool,
) -> None:
    """Erase episodes, by name or digest, and all that Keepset made from them."""
    if not (names or groups or batches):
        raise BadInput("Name the episodes to erase, or give --group or --batch.")
    boot()
    from accounts.queries import project_named
    from operations.erasing import choosing, footage

    project = project_named(project_name)
    ids = choosing.chosen(project, names=names, groups=groups, batches=batches)
    plan = footage.plan(project, ids, with_sharers=shared == "erase")
    _describe(plan)
    if plan.files.shared and not (shared or dry_run):
        raise BadInput(
            "Files that Keepset holds have other episodes in them too, and cannot be cut. "
            "Add --shared erase to erase those as well, or --shared leave. Nothing was erased."
        )
    if not _agreed(yes=yes, dry_run=dry_run):
        return
    record = footage.erase(project, plan.ids)
    _finish([record] if record else [], clearing=footage.erasures_of(plan.ids))


@command.command()
@click.argument("name")
@asking
def person(name: str, yes: bool, dry_run: bool) -> None:
    """Erase someone's name, logins and free text, in every project. NAME may be their id."""
    boot()
    from operations.erasing import people

    user = people.person_named(name)
    if user.username == people.erased_name(user):
        click.echo("This person is erased already.")
        return
    plan = people.plan(user)
    click.echo(f"To erase: {user.username!r}, whose opaque id {user.public_id} stays.")
    _list("Projects", [repr(one.name) for one in plan.projects])
    click.echo(f"Judgments that lose their free text: {plan.judgments:,}.")
    if plan.exports:
        click.echo(f"Exports to delete, since their bundles hold text: {plan.exports:,}.")
    orphaned = [repr(one.name) for one in plan.orphaned]
    _list("Left with no customer, until `keepset user` adds one", orphaned)
    if _agreed(yes=yes, dry_run=dry_run):
        records = people.erase(user)
        _finish(records, clearing=records)


@command.command()
def finish() -> None:
    """Clear this machine, the bucket and the database of all that earlier erasures name."""
    boot()
    from operations.erasing.tasks import erasures

    click.echo(f"Erasures cleared: {_clear(erasures()):,}.")


def _describe(plan: "Plan") -> None:
    found = plan.files
    if not plan.names:
        click.echo("These episodes are erased already.")
    _list("Episodes to erase, with their copies and fixes", list(map(repr, plan.names)))
    if plan.gold:
        click.echo(f"Gold that no later round can use: {plan.gold:,}.")
    _list("Rounds to cancel", [repr(one.name or str(one.public_id)) for one in plan.contests])
    versions = [f"{one.name!r} {one.digest[:12]}" for one in plan.versions]
    _list("Evaluator versions that hold the pictures, and lose their weights and seats", versions)
    if plan.exports:
        click.echo(f"Exports to delete, which is all of the project's: {plan.exports:,}.")
    _list("Stored files and folders to delete", list(map(str, found.folders + found.own)))
    for heading, places in (
        ("Stored files that stay, for the other episodes in them", found.shared),
        ("Source files, which stay until you delete them", found.sources),
    ):
        lines = [
            f"{str(path)!r}{f', with other episodes: {len(others):,}' if others else ''}"
            for path, others in places.items()
        ]
        _list(heading, lines, most=None)
    archives = "Source archives, which stay unless they were uploaded, by SHA-256"
    _list(archives, found.archives, most=None)
    _list("Episodes that stay, and may show the same", plan.relatives, most=None)


def _list(heading: str, items: list[str], most: int | None = SHOWN) -> None:
    if items:
        more = [f"and {len(items) - most:,} more"] if most and len(items) > most else []
        click.echo("\n  ".join([f"{heading}: {len(items):,}", *items[:most], *more]))


def _agreed(*, yes: bool, dry_run: bool) -> bool:
    if dry_run:
        click.echo("A dry run: nothing was erased.")
    elif not yes:
        click.confirm("This cannot be undone. Erase?", abort=True, err=True)
    return not dry_run


def _finish(records: list["Record"], *, clearing: Iterable["Record"]) -> None:
    for record in records:
        click.echo(f"Signed as record {record.index} of project {record.project.name!r}.")
    _clear(clearing)
    click.echo(f"Erased. {BEYOND_REACH}")


def _clear(records: Iterable["Record"]) -> int:
    from jobs.actions import Later
    from operations.erasing import tasks

    ids, delays = [record.pk for record in records], set()
    for pk in ids:
        try:
            tasks.clear.function(pk)
        except Later as delay:
            delays.add(str(delay))
    if not tasks.compact():
        delays.add("Another process still reads the database's old pages.")
    if delays:
        click.echo(f"Not finished. {' '.join(delays)} Run `keepset erase finish` later.", err=True)
        raise SystemExit(1)
    return len(ids)
