from pathlib import Path

import click

from keepset.cli.boot import boot
from keepset.cli.run import ensure_writable, execute
from keepset.demo.material import PROJECT, prepare
from keepset.home import home
from keepset.request import Request


@click.command()
@click.option("--no-serve", is_flag=True, help="Stop once the decisions are written.")
@click.option("--out", type=Path, default="keepset-out", metavar="DIR", show_default=True)
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
def command(no_serve: bool, out: Path, port: int) -> None:
    """Run the whole loop on simulated episodes with simulator-labelled gold, then serve."""
    ensure_writable(out)
    boot()
    click.echo("Simulating a robot that picks and places, and sometimes fails.", err=True)
    material = prepare(home() / "demo")
    request = Request.read(
        material.dataset, rubric=str(material.rubric), gold=material.labels, project=PROJECT, seed=1
    )
    execute(request, out)
    if not no_serve:
        from keepset.server import serve

        serve("127.0.0.1", port)
