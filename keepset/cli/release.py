import click

from inputs.errors import BadInput
from inputs.text import printable
from keepset.cli.boot import boot
from keepset.cli.choosing import chosen_project, project_option


@click.command("release")
@project_option
@click.option(
    "--stop", is_flag=True, help="Sign the weaker statement that the labels so far prove."
)
@click.option("--dry-run", is_flag=True, help="Say how many labels it would take, and begin none.")
def command(name: str | None, stop: bool, dry_run: bool) -> None:
    """Begin or continue the experts' check that proves a panel's decisions.

    It exits with 0 once that is signed, or if nothing needs one, and with 1 while labels are
    owed. A release that has begun cannot be undone.
    """
    if stop and dry_run:
        raise BadInput(
            "Give --stop or --dry-run, not both. --dry-run says what stopping would sign."
        )
    boot()
    from keepset import daily
    from keepset.cli.omissions import tell_stopped
    from keepset.cli.summary import progress_bars

    project = chosen_project(name)
    with progress_bars() as progress:
        done = daily.release(project, progress, stop=stop, dry_run=dry_run)
    for line in done.lines:
        click.echo(printable(line))
    tell_stopped(done.stopped)
    if done.owes_labels:
        raise SystemExit(1)
