from itertools import chain

import click

from keepset.cli.boot import boot
from keepset.cli.choosing import chosen_project, project_option


@click.command("queue")
@project_option
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Only the first N.")
def command(name: str | None, limit: int | None) -> None:
    """Print what waits for experts, in the queue's order, as CSV.

    Add a verdict column, and perhaps a reason column. Fill them from the top, and give the file
    to `keepset label`.
    """
    boot()
    from batches.labelling.queue import Waiting, waiting_in
    from exports.decisions import csv_text

    waiting = waiting_in(chosen_project(name), limit=limit)
    for text in csv_text(chain([Waiting._fields], waiting)):
        # Bytes, so that it is UTF-8 everywhere. A bare line feed lets sed and awk add columns.
        click.echo(text.replace("\r\n", "\n").encode(), nl=False)
