"""What `backup`, `restore` and `move-to-postgres` share."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import click

from inputs.errors import BadInput
from inputs.text import printable
from keepset.cli.stopping import sigterm_as_ctrl_c
from keepset.cli.wording import counted
from operations.backups.contents import Census

MOST_NAMED = 5

mend_option = click.option(
    "--mend", is_flag=True, help="Store the nearest value for any that PostgreSQL refuses."
)


@contextmanager
def unmigrated(doing: str) -> Iterator[None]:
    """Start Django and leave the database as it is, which `boot` would not."""
    import django
    from django.db import Error

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "keepset.settings")
    django.setup()
    try:
        with sigterm_as_ctrl_c():
            yield
    except Error as error:
        raise BadInput(f"Cannot {doing}. The database said: {error}") from error
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        raise BadInput(f"Cannot {doing}: {error.strerror or error}{where}.") from error


def show_logs(census: Census) -> None:
    for head in census.heads:
        size = counted(head.size, "record")
        click.echo(f"  {printable(head.project)}: {size}, head {printable(head.root[:16])}")


def show_mended(lines: Sequence[str]) -> None:
    if lines:
        click.echo("\n".join(["Mended:", *lines]))


def warn(text: str) -> None:
    click.echo(f"Warning: {printable(text)}", err=True)


def some(names: Sequence[str]) -> str:
    more = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return printable(", ".join(names[:MOST_NAMED])) + more
