import click

from keepset.cli.boot import boot


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
def command(host: str, port: int) -> None:
    """Run the web app, the API and the local workers."""
    boot()
    from keepset.server import serve

    serve(host, port)
