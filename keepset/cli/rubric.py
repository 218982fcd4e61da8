import click

from inputs.documents import LIMIT_MB
from inputs.text import printable, read_text
from keepset.cli.boot import boot
from rubrics.files import load, locate


@click.command()
@click.argument("file_or_template", default="default")
@click.option("--project", metavar="NAME", help="Say what it would void there. Changes nothing.")
def command(file_or_template: str, project: str | None) -> None:
    """Check a rubric and print it. Start your own with `keepset rubric teleoperation > my.yaml`."""
    rubric = load(file_or_template)
    if project is None:
        click.echo(read_text(locate(file_or_template), limit_mb=LIMIT_MB), nl=False)
    else:
        boot()
        from accounts.queries import project_named
        from contests.voiding import consequences

        for line in consequences(rubric, project_named(project)) or ["It voids no gold or seat."]:
            click.echo(printable(line))
    click.echo(f"Valid. Its digest is {rubric.digest}.", err=True)
