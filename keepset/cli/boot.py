import os

from filelock import FileLock

from inputs.errors import BadInput
from keepset.home import home


def boot() -> None:
    """Start Django and bring the database up to date. Call it before importing any model."""
    import django
    from django.core.management import call_command
    from django.db import OperationalError

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "keepset.settings")
    django.setup()
    try:
        with FileLock(home() / "setup.lock"):
            call_command("migrate", verbosity=0)
    except OperationalError as error:
        raise BadInput(f"Cannot open the database: {error}") from error
