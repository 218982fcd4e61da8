"""Where Keepset keeps what it makes, and other processes read."""

from pathlib import Path

from django.conf import settings

from inputs.locations import Location, locate


def store() -> Location:
    return locate(settings.KEEPSET_BUCKET or Path(settings.KEEPSET_HOME))
