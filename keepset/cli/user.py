import click

from inputs.errors import BadInput
from keepset.cli.boot import boot

LOCAL_URL = "http://127.0.0.1:8000"


@click.command()
@click.argument("name")
@click.option("--project", metavar="NAME", help="The project in which to give the roles.")
@click.option(
    "--role", "roles", multiple=True, type=click.Choice(["customer", "expert", "builder"])
)
@click.option("--url", help=f"Of the server. Default: KEEPSET_PUBLIC_URL, or else {LOCAL_URL}.")
def command(name: str, project: str | None, roles: tuple[str, ...], url: str | None) -> None:
    """Add a person or give them roles, and print a link that logs them in once."""
    if bool(project) != bool(roles):
        raise BadInput("Give --project and --role together.")
    boot()
    from django.conf import settings

    from accounts.actions import ensure_user, grant, make_login_link
    from accounts.models import Role
    from accounts.passes import end_wardship, invited_as
    from accounts.queries import project_named

    found = project_named(project) if project else None
    user = ensure_user(name)
    if namesakes := invited_as(name):
        others = ", ".join(namesakes)
        click.echo(f"This link is for {name}, not for {others}, who came by invitation.", err=True)
    if found:
        end_wardship(user, joining=found)
        grant(user, map(Role, roles), project=found)
    address = url or settings.KEEPSET_PUBLIC_URL or LOCAL_URL
    click.echo(address.rstrip("/") + make_login_link(user))
