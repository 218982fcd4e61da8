import os
import sys

import click

from inputs.errors import BadInput
from keepset.cli.boot import boot
from keepset.cli.platforms import ensure_can_fork

QUEUES = ["decode", "judge", "decide"]


@click.command()
@click.option("--queue", "queues", multiple=True, type=click.Choice(QUEUES), help="Default: all.")
@click.option(
    "--concurrency",
    type=click.IntRange(1),
    help="Processes for each queue. Default: one a core, and one for decide.",
)
def command(queues: tuple[str, ...], concurrency: int | None) -> None:
    """Run a Celery worker on the broker at REDIS_URL."""
    ensure_can_fork("A worker")
    if not os.environ.get("REDIS_URL"):
        raise BadInput("A worker needs REDIS_URL. Without it, `run` and `serve` do their own work.")
    boot(wait=True)
    from batches.advice import resume_all_but_advice
    from evaluators.connections.providers import read_providers
    from jobs.machine import usable_cores
    from operations.database import start_with
    from operations.workers import work

    read_providers()
    start_with(resume_all_but_advice, wait=True)
    usual = dict.fromkeys(QUEUES, usable_cores()) | {"decide": 1}
    processes = {queue: concurrency or usual[queue] for queue in queues or QUEUES}
    if sys.stderr.isatty():
        click.echo(f"Working on {', '.join(f'{q} ({n})' for q, n in processes.items())}.", err=True)
    if not work(processes):
        raise SystemExit(1)
