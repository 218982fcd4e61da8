import webbrowser
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING

import click

from keepset.cli import verify
from keepset.cli.boot import boot
from keepset.cli.run import ensure_writable
from keepset.demo.material import prepare
from operations.home import home, secret_key

if TYPE_CHECKING:
    from accounts.models import Project


@click.command()
@click.option("--no-serve", is_flag=True, help="Stop once the decisions are written.")
@click.option("--no-browser", is_flag=True, help="Print the links, and open none.")
@click.option("--out", type=Path, default="keepset-out", metavar="DIR", show_default=True)
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
def command(no_serve: bool, no_browser: bool, out: Path, port: int) -> None:
    """Run a week of simulated recording with a simulated expert, release it, then serve."""
    ensure_writable(out)
    secret_key()
    click.echo("A simulated robot picks and places, and sometimes fails.", err=True)
    click.echo("The expert is simulated too, so all gold is simulator-labelled.", err=True)
    click.echo("The evaluators see only the data.", err=True)
    with ThreadPoolExecutor(1) as beside:
        starting = beside.submit(_start)
        material = prepare(home() / "demo")
        starting.result()
    from keepset.demo.telling import tell

    project = tell(material, out)
    context = click.get_current_context()
    context.invoke(verify.command, bundle=out / "bundle.zip", key=out / "public.pem")
    if not no_serve:
        from operations.serving.server import serve

        serve("127.0.0.1", port, greet=partial(_greet, project, browse=not no_browser))


def _start() -> None:
    """Seconds of work for one core, which the simulation would otherwise wait for."""
    boot()
    for module in ("keepset.demo.telling", "sklearn.ensemble"):
        import_module(module)


def _greet(project: "Project", address: str, *, browse: bool) -> None:
    from keepset.demo.visitors import welcome

    click.echo("Each link logs in once:")
    links = {role: address + path for role, path in welcome(project).items()}
    for role, link in links.items():
        click.echo(f"  {role:9}{link}")
    if browse:
        # A browser in the terminal returns only when it is closed.
        Thread(target=webbrowser.open, args=[links["customer"]], daemon=True).start()
