from pathlib import Path

import click

from inputs.text import printable
from keepset.cli.boot import boot
from keepset.cli.safekeeping import mend_option, show_logs, show_mended, some, unmigrated, warn
from keepset.cli.wording import counted
from operations.backups.archive import Backup
from operations.home import bucket, home


@click.command("restore")
@click.argument("file", type=click.Path(path_type=Path, readable=False))
@click.option("--check", is_flag=True, help="Only check that the file is whole, and describe it.")
@mend_option
def command(file: Path, check: bool, mend: bool) -> None:
    """Fill an empty installation from a backup, of either database and any earlier version."""
    backup = Backup(file)
    header, census = backup.header, backup.header.census
    when = f"{header.made_at:%Y-%m-%d %H:%M:%S} UTC"
    holds = f"{counted(census.rows, 'row')} and {counted(backup.files, 'file')}, keys included"
    if check:
        click.echo(f"{file} is whole. Keepset {printable(header.version)} made it at {when}.")
        click.echo(f"It holds {holds}.")
        show_logs(census)
        return
    with unmigrated(f"restore {file}"):
        from exports.staleness import give_up_lost_exports
        from operations.backups import resuming
        from operations.backups.restoring import restore

        mended = restore(backup, mend=mend)
    boot()
    resuming.forget_workers()
    resuming.end_links_and_sessions()
    give_up_lost_exports()
    click.echo(f"Restored {holds}, to {home()}. Counts and log heads match the backup's.")
    show_logs(census)
    show_mended(mended)
    if census.heads:
        warn(
            f"Each log is as it was at {when}. If it grew after that, the next record forks it, "
            "and whoever holds a later bundle or checkpoint will see a rewrite. Before work "
            "resumes, give the latest that went out to `keepset prove BUNDLE BUNDLE`. "
            "Never run the old installation beside this one."
        )
    click.echo("Everyone must log in again, and unused login links and invitations have ended.")
    warn("Tokens revoked, people removed and text erased since the backup are back.")
    if header.bucket and header.bucket != bucket():
        warn(f"Uploads and fixes are still read from {header.bucket}, which KEEPSET_BUCKET was.")
    if absent := resuming.absent_sources():
        warn(f"Put these datasets back before work resumes: {some(absent)}.")
    if why := resuming.why_nothing_can_be_signed():
        warn(why)
