import os

import click

from inputs.errors import BadInput
from keepset.cli.boot import boot
from keepset.home import home

QUEUES = ["decode", "judge", "decide"]


@click.command()
@click.option("--queue", "queues", multiple=True, type=click.Choice(QUEUES), help="Default: all.")
@click.option("--concurrency", type=click.IntRange(1), help="Default: one process a core.")
def command(queues: tuple[str, ...], concurrency: int | None) -> None:
    """Run a Celery worker on the broker at REDIS_URL."""
    if not os.environ.get("REDIS_URL"):
        raise BadInput("A worker needs REDIS_URL. Without it, `run` and `serve` do their own work.")
    boot()
    from batches.advice import resume_all_but_advice
    from keepset.celery import app

    resume_all_but_advice()
    app.worker_main(
        [
            "worker",
            f"--queues={','.join(queues or QUEUES)}",
            f"--concurrency={concurrency or os.cpu_count()}",
            "--beat",
            f"--schedule={home() / f'sweeps-{os.getpid()}'}",
        ]
    )
