"""From a backup to an installation, at the migrations that the backup had."""

import shutil
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from filelock import FileLock

from inputs.errors import BadInput
from operations.backups import files, schema
from operations.backups.archive import MEGABYTE, Backup
from operations.backups.connections import default
from operations.backups.loading import Parts, ensure_empty, filling
from operations.backups.reading import PATHS


def restore(backup: Backup, *, mend: bool = False) -> list[str]:
    """Gives what was mended. The database comes last, so one that is cut short can be repeated."""
    home, census = settings.KEEPSET_HOME, backup.header.census
    schema.ensure_known(census.migrations, of=str(backup.path))
    with FileLock(home / "setup.lock"), closing(default()):
        ensure_empty(default())
        for left_behind in home.glob(".restoring-*"):
            shutil.rmtree(left_behind)
        if backup.file_bytes > shutil.disk_usage(home).free:
            raise BadInput(
                f"The backup's files need {backup.file_bytes // MEGABYTE:,} MB in {home}."
            )
        with TemporaryDirectory(dir=home, prefix=".restoring-") as staged:
            backup.unpack_home(Path(staged))
            files.ensure_no_other_keys(Path(staged), home)
            with filling(census, _relocated(backup, home), mend=mend) as mended:
                files.put_in_place(Path(staged), home)
    return mended


def _relocated(backup: Backup, home: Path) -> Parts:
    def moved(path: str) -> str:
        for old, name in backup.header.folders.items():
            # Either separator, since the backup may come from another system.
            if path.startswith((f"{old}/", f"{old}\\")):
                return str(home.joinpath(name, *path[len(old) + 1 :].split(path[len(old)])))
        return path

    for table, rows in backup.parts():
        for place, column in enumerate(backup.header.census.tables[table].columns):
            if column in PATHS.get(table, ()):
                for row in rows:
                    row[place] = moved(row[place])
        yield table, rows
