import gc
import os

from filelock import FileLock

from inputs.errors import BadInput
from keepset.home import home


def boot() -> None:
    """Start Django and bring the database up to date. Call it before importing any model."""
    # Starting makes many objects that last, and the collector would walk them again and again.
    gc.disable()
    try:
        _start()
    finally:
        gc.freeze()
        gc.set_threshold(20_000)
        gc.enable()


def _start() -> None:
    import django
    from django.core.management import call_command
    from django.db import OperationalError, connection
    from django.db.migrations.executor import MigrationExecutor

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "keepset.settings")
    django.setup()
    try:
        with FileLock(home() / "setup.lock"):
            # Even with nothing to apply, `migrate` builds every model's history.
            executor = MigrationExecutor(connection)
            if executor.migration_plan(executor.loader.graph.leaf_nodes()):
                call_command("migrate", verbosity=0)
    except OperationalError as error:
        raise BadInput(f"Cannot open the database: {error}") from error
