import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock

from jobs.memory import collect_rarely
from operations.home import home

MIGRATING = int.from_bytes(b"keepset")


def boot(*, wait: bool = False, episodes: int = 0) -> None:
    """Start Django and bring the database up to date. Call it before importing any model.

    A process that nobody watches should `wait` for a database that is away. The processes that
    will read some `episodes` start meanwhile, on cores that would be idle.
    """
    # Starting makes many objects that last, and the collector would walk them again and again.
    gc.disable()
    try:
        _start(wait=wait, episodes=episodes)
    finally:
        gc.freeze()
        collect_rarely()
        gc.enable()


def _start(*, wait: bool, episodes: int) -> None:
    import django

    from jobs.cores import expect
    from operations.database import start_with

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "keepset.settings")
    expect(episodes, "checks.workers")
    django.setup()
    start_with(_migrate, wait=wait)


def _migrate() -> None:
    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    with FileLock(home() / "setup.lock"), _alone_among_machines():
        # Even with nothing to apply, `migrate` builds every model's history.
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0)


@contextmanager
def _alone_among_machines() -> Iterator[None]:
    """PostgreSQL frees the lock when its connection ends, as it does if this process dies."""
    from django.db import connection

    if connection.vendor != "postgresql":
        yield
        return
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATING])
        yield
    finally:
        connection.close()
