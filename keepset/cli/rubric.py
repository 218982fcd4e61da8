import click

from inputs.documents import LIMIT_MB
from inputs.errors import BadInput
from inputs.text import printable, read_text
from keepset.cli.boot import boot
from rubrics.files import load, locate
from rubrics.schema import Rubric

COULD_CLARIFY = (
    "Only the wording changes. If it means what it did, give `keepset run` the option "
    "--clarification: then nothing is voided or judged again."
)


@click.command()
@click.argument("file_or_template", default="default")
@click.option("--project", metavar="NAME", help="Say what it would void there. Changes nothing.")
@click.option("--clarification", is_flag=True, help="With --project: take it as a clarification.")
def command(file_or_template: str, project: str | None, clarification: bool) -> None:
    """Check a rubric and print it. Start your own with `keepset rubric teleoperation > my.yaml`."""
    if clarification and project is None:
        raise BadInput("--clarification compares with a project's rubric, so it needs --project.")
    rubric = load(file_or_template)
    if project is None:
        click.echo(read_text(locate(file_or_template), limit_mb=LIMIT_MB), nl=False)
    else:
        for line in _costs(rubric, project, clarification):
            click.echo(printable(line))
    click.echo(f"Valid. Its digest is {rubric.digest}.", err=True)


def _costs(rubric: Rubric, name: str, clarification: bool) -> list[str]:
    boot()
    from accounts.queries import project_named
    from batches.rubric_changes import version_to_clarify
    from batches.rubric_costs import costs_of

    project = project_named(name)
    clarifies = version_to_clarify(rubric, project) if clarification else None
    costs = costs_of(rubric, project, clarifies=clarifies)
    if clarifies:
        kept = "It keeps judgments, gold, decisions and releases."
        return [f"It clarifies version {clarifies.number}. {kept}", *costs.lines]
    lines = costs.lines or ["It voids no gold or seat."]
    return [*lines, COULD_CLARIFY] if costs.could_clarify else lines
