"""Taking a backup, while other processes go on working."""

import os
from contextlib import closing
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from inputs.errors import BadInput
from operations.backups import archive, files
from operations.backups.connections import beside, default, frozen, run
from operations.backups.contents import Header
from operations.backups.reading import Reader
from records.ring import Ring

TRIES = 3


class Changed(Exception):
    """The home no longer fits the moment at which the database was read."""


@dataclass(frozen=True)
class Made:
    header: Header
    keys: list[str]
    # Whether the key that is in force is among them.
    can_sign: bool
    files: int
    # Places that the database names: those that are not copied, and those that should have been.
    sources: list[str]
    lost: list[str]
    unknown: list[str]


def back_up(path: Path) -> Made:
    if os.path.lexists(path):
        raise BadInput(f"{path} exists, and a backup replaces nothing. Choose another name.")
    for _ in range(TRIES):
        try:
            with archive.writing(path) as writer:
                return _write(writer, settings.KEEPSET_HOME)
        except Changed as change:
            cause = change
    raise BadInput(f"No backup was made. In each of {TRIES} tries {cause}. Try again.")


def _write(writer: archive.Writer, home: Path) -> Made:
    """A folder is finished before a row names it, so reading the rows first misses none."""
    folders = files.spellings(home)
    try:
        keys = files.keys(home)
        with closing(beside(default())) as connection, frozen(connection):
            reader, made_at = Reader(connection), timezone.now()
            if files.keys(home) != keys:
                raise Changed("a key changed")
            needed = {key for (key,) in run(connection, "SELECT key_id FROM records_log")}
            held = Ring(home / name for name in keys).keys
            paths = reader.paths()
            ours = {one for one in paths if any(map(Path(one).is_relative_to, folders))}
            present = {one for one in ours if Path(one).exists()}
            header = Header(
                version=version("keepset"),
                made_at=made_at,
                bucket=settings.KEEPSET_BUCKET,
                folders=folders,
                census=reader.census(),
            )
            writer.add_header(header)
            for table in reader.tables:
                writer.add_table(table, reader.rows(table))
        for name, content in keys.items():
            writer.add_key(name, content)
        for folder in files.finished(home):
            for file in files.files_under(folder):
                writer.add_file(file.relative_to(home).as_posix(), file)
    except FileNotFoundError as error:
        raise Changed(f"{error.filename} went missing") from error
    # Discarding a submission deletes its upload.
    if gone := [one for one in present if not Path(one).exists()]:
        raise Changed(f"{gone[0]} went missing")
    return Made(
        header,
        keys=sorted(keys),
        can_sign=needed <= held.keys(),
        files=writer.files,
        sources=sorted(paths - ours),
        lost=sorted(ours - present),
        unknown=files.unknown(home, list(keys)),
    )
