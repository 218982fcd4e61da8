from pathlib import Path

import click

from inputs.text import printable
from keepset.cli.boot import boot
from keepset.cli.choosing import chosen_project, project_option
from reviews.labels import LabelFile


@click.command("label")
@click.argument("file", type=Path)
@project_option
@click.option("--blind-labels", is_flag=True, help="The labels' authors had seen no advice.")
@click.option(
    "--current-names",
    is_flag=True,
    help="The file names the episodes as they are now, though it had those names before.",
)
def command(file: Path, name: str | None, blind_labels: bool, current_names: bool) -> None:
    """Answer waiting episodes from a label file, and do the work that follows.

    FILE has the columns episode and verdict, and is usually what `keepset queue` printed, filled
    in. Rows with no verdict are passed over. Giving a file again changes nothing.
    """
    labels = LabelFile.read_for_project(file)
    boot()
    from keepset import daily
    from keepset.cli.omissions import fail_if_stopped
    from keepset.cli.summary import progress_bars

    project = chosen_project(name)
    with progress_bars() as progress:
        done = daily.label(
            labels, project, progress, blind=blind_labels, current_names=current_names
        )
    for line in done.lines:
        click.echo(printable(line))
    fail_if_stopped(done.stopped)
