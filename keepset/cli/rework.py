import click

from keepset.cli.boot import boot


@click.command("rework")
@click.option("--project", "name", required=True, help="The project's name.")
@click.option(
    "--format", "form", type=click.Choice(["csv", "jsonl"]), default="csv", show_default=True
)
@click.option(
    "--status",
    type=click.Choice(["open", "failed", "applying", "judging", "kept", "dropped"]),
    help="List only these.",
)
def command(name: str, form: str, status: str | None) -> None:
    """Print the work list: the episodes judged Rework, why, and how each has fared since."""
    boot()
    from accounts.queries import project_named
    from web.rework.files import FORMATS
    from web.rework.items import every_item

    for line in FORMATS[form][0](every_item(project_named(name), status)):
        click.echo(line.encode(), nl=False)
