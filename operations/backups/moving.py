"""From the home's SQLite file to PostgreSQL, with no file in between."""

from collections.abc import Callable
from contextlib import closing

from django.conf import settings
from filelock import FileLock

from inputs.errors import BadInput
from operations.backups.connections import default, frozen, read_only, run
from operations.backups.contents import Census
from operations.backups.files import SQLITE
from operations.backups.loading import Parts, ensure_empty, filling
from operations.backups.reading import Reader
from operations.home import MOVED
from records.chunking import chunks

ROWS_AT_ONCE = 500


def move(*, mend: bool = False) -> tuple[Census, list[str]]:
    """Gives what was copied, and what was mended."""
    home = settings.KEEPSET_HOME
    if default().vendor != "postgresql":
        raise BadInput("Set DATABASE_URL to the PostgreSQL database that is to take over.")
    # No command starts while this lock is held.
    with FileLock(home / "setup.lock"), closing(read_only(home / SQLITE)) as source:
        ensure_empty(default())
        if (home / MOVED).exists():
            raise BadInput(f"{home / SQLITE} was moved before, and is stale. See {home / MOVED}.")
        before = run(source, "PRAGMA data_version")
        with frozen(source):
            reader = Reader(source)
            census = reader.census()

        def ensure_still() -> None:
            if run(source, "PRAGMA data_version") != before:
                raise BadInput(
                    f"{home / SQLITE} was written to meanwhile, so nothing was copied. "
                    "Stop Keepset, and try again."
                )

        with filling(census, _parts(reader, ensure_still), mend=mend) as mended:
            ensure_still()
        (home / MOVED).write_text(
            f"The database has moved to PostgreSQL, and {SQLITE} is as it was then.\n"
            "To use that again, and lose what was done since, delete this file.\n"
        )
    return census, mended


def _parts(reader: Reader, ensure_still: Callable[[], None]) -> Parts:
    for table in reader.tables:
        for part in chunks(reader.rows(table), ROWS_AT_ONCE):
            yield table, part
        ensure_still()
