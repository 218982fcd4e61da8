import click

from inputs.documents import LIMIT_MB
from inputs.text import read_text
from rubrics.files import load, locate


@click.command()
@click.argument("file_or_template", default="default")
def command(file_or_template: str) -> None:
    """Check a rubric and print it. Start your own with `keepset rubric teleoperation > my.yaml`."""
    rubric = load(file_or_template)
    click.echo(read_text(locate(file_or_template), limit_mb=LIMIT_MB), nl=False)
    click.echo(f"Valid. Its digest is {rubric.digest}.", err=True)
