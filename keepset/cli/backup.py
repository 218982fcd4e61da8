import os
from pathlib import Path

import click

from inputs.errors import BadInput
from keepset.cli.safekeeping import show_logs, some, unmigrated, warn
from keepset.cli.wording import counted


@click.command("backup")
@click.argument("file", type=click.Path(path_type=Path, readable=False))
def command(file: Path) -> None:
    """Write the database, the keys, uploads and fixes to a new file. Work can go on meanwhile."""
    with unmigrated(f"write {file}"):
        if not file.parent.is_dir():
            raise BadInput(f"There is no folder {file.parent}.")
        from operations.backups.making import back_up

        made = back_up(file)
    census, bucket = made.header.census, made.header.bucket
    click.echo(
        f"Wrote {file}, {file.stat().st_size / 1e6:,.1f} MB: {counted(census.rows, 'row')}, "
        f"{counted(len(made.keys), 'key')} and {counted(made.files, 'file')}."
    )
    show_logs(census)
    click.echo("It holds secrets, and is not encrypted. Keep it private.")
    if bucket:
        click.echo(f"Not copied: the uploads, fixes and archives in {bucket}. Back that up too.")
    if sources := [one for one in made.sources if not (bucket and one.startswith(bucket))]:
        click.echo(f"Not copied: datasets that are read where they lie: {some(sources)}.")
    if made.unknown:
        click.echo(f"Not copied from KEEPSET_HOME: {some(made.unknown)}.")
    if os.environ.get("KEEPSET_SECRET_KEY"):
        click.echo("Not copied: KEEPSET_SECRET_KEY.")
    if made.lost:
        warn(f"These are missing from KEEPSET_HOME, and so from the backup: {some(made.lost)}.")
    if not made.can_sign:
        warn(
            "The signing key is not in KEEPSET_HOME, and so not in the backup. Without it no "
            "record can be added after a restore. If KEEPSET_KEYS holds it, back that up too."
        )
