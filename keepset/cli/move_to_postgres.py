import click

from keepset.cli.boot import boot
from keepset.cli.safekeeping import mend_option, show_logs, show_mended, unmigrated
from keepset.cli.wording import counted


@click.command("move-to-postgres")
@mend_option
def command(mend: bool) -> None:
    """Copy the SQLite database to the empty one that DATABASE_URL names. Stop Keepset first."""
    with unmigrated("move the database"):
        from operations.backups.moving import move
        from operations.backups.resuming import forget_workers

        census, mended = move(mend=mend)
    boot()
    forget_workers()
    click.echo(f"Copied {counted(census.rows, 'row')}. Counts and log heads match SQLite's.")
    show_logs(census)
    show_mended(mended)
    click.echo("Keep DATABASE_URL set from now on, and keep KEEPSET_HOME: it holds the keys.")
    click.echo("The SQLite file is unchanged. Delete it once you have a backup from PostgreSQL.")
