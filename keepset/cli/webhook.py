from uuid import UUID

import click

from inputs.errors import BadInput
from keepset.cli.boot import boot


@click.command("webhook")
@click.option("--project", "name", metavar="NAME", required=True)
@click.option("--add", metavar="URL", help="Add a webhook, and print its secret once.")
@click.option("--test", type=click.UUID, help="Send this webhook a test event.")
@click.option("--remove", type=click.UUID, help="Remove this webhook.")
def command(name: str, add: str | None, test: UUID | None, remove: UUID | None) -> None:
    """List or change a project's webhooks. A running server or worker delivers their events."""
    boot()
    from accounts.queries import project_named
    from exports.webhooks.actions import add_webhook, recent_messages, send_test

    project = project_named(name)
    known = {webhook.public_id: webhook for webhook in project.webhooks.all()}
    for named in (test, remove):
        if named and named not in known:
            raise BadInput(f"Project {name!r} has no webhook {named}.")
    if add:
        click.echo(f"Its secret, not shown again: {add_webhook(add, project=project).secret}")
    if test:
        send_test(known[test])
    if remove:
        known[remove].delete()
    for webhook in project.webhooks.order_by("pk"):
        click.echo(f"{webhook.public_id}  {webhook.url}")
    for one in recent_messages(project):
        click.echo(
            f"  {one.created_at:%Y-%m-%d %H:%M}  {one.event.type}  {one.state}  {one.outcome}"
        )
