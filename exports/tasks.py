"""Exports that are made in the background, as a zip to download."""

import shutil
from pathlib import Path
from typing import cast
from zipfile import ZipFile

from django.db import transaction
from filelock import FileLock

from accounts.models import Project
from exports.folders import DatasetFormat, ZipFormat, batch_covered, export_dataset, export_papers
from exports.models import ZIP, Export, Packed
from exports.selection import Filters, intakes_of, select_some
from exports.sources import UNDECIDED
from inputs.buckets import Unavailable
from inputs.disk import DISK_FULL, is_disk_full
from inputs.errors import BadInput, Conflict
from inputs.folders import remove
from inputs.locations import move, size_of
from jobs.actions import enqueue, task
from jobs.models import Queue
from records.files import replacing
from records.keys import NoKey

MOST_UNFINISHED = 3
DATASET = "dataset"
UNFORESEEN = "Keepset failed. The server's log has the cause."
UNFINISHED = (Export.State.WAITING, Export.State.RUNNING)


class Deleted(Exception):
    """Nobody wants the export any more."""


@transaction.atomic
def start_export(project: Project, filters: Filters, format: ZipFormat | None) -> Export:
    """Queue an export. Asking again for one that is under way gives that one."""
    if format == "parquet":
        count = intakes_of(project, batch_covered(project, filters, format)).count()
    else:
        count = select_some(project, filters, format).count
    project.lock()
    asked = filters.model_dump(mode="json", exclude_defaults=True)
    unfinished = list(project.exports.filter(state__in=UNFINISHED))
    for export in unfinished:
        if (export.filters, export.format) == (asked, format or ""):
            return export
    if len(unfinished) >= MOST_UNFINISHED:
        said = f"{MOST_UNFINISHED} exports are under way. Wait for one, or delete it."
        raise Conflict("too_many_exports", said)
    export = project.exports.create(filters=asked, format=format or "", episodes=count)
    enqueue(make_export.name, [export.pk], project=project.pk)
    return export


def delete_export(export: Export) -> None:
    """Delete it. A job that is making it stops at its next step, and clears up after itself."""
    # First, so that while a bucket is down the export stays listed, and can be deleted later.
    remove(export.shelf)
    Export.objects.filter(pk=export.pk).delete()
    shutil.rmtree(export.folder, ignore_errors=True)


def _fail(export_id: int, _cause: str) -> None:
    row = Export.objects.filter(pk=export_id, state__in=UNFINISHED)
    row.update(state=Export.State.FAILED, step="", error=UNFORESEEN)


@task(Queue.DECODE, give_up=_fail)
def make_export(export_id: int) -> None:
    row = Export.objects.filter(pk=export_id, state__in=UNFINISHED)
    if (export := row.first()) is None:
        return
    export.folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(export.folder.with_suffix(".lock")):
        if not row.exists():
            return
        # What a run that was killed left behind.
        shutil.rmtree(export.folder, ignore_errors=True)
        try:
            _make(export)
        except Exception as error:
            shutil.rmtree(export.folder, ignore_errors=True)
            if isinstance(error, Unavailable | NoKey):
                awaited = "signing key" if isinstance(error, NoKey) else "bucket"
                row.update(state=Export.State.WAITING, step=f"Waiting for the {awaited}")
                raise
            if isinstance(error, Deleted):
                remove(export.shelf)
            said = _cause_of(error, export)
            if row.update(state=Export.State.FAILED, step="", error=said) and said == UNFORESEEN:
                raise


def _cause_of(error: Exception, export: Export) -> str:
    """For the customer, who knows no folder of the server's."""
    if is_disk_full(error):
        return DISK_FULL
    if isinstance(error, OSError):
        return f"Cannot write the export: {error.strerror or error}."
    if isinstance(error, BadInput):
        return str(error).replace(str(export.folder.resolve() / DATASET), "the export")
    return UNFORESEEN


def _make(export: Export) -> None:
    def note(**fields: object) -> None:
        if not Export.objects.filter(pk=export.pk).update(**fields):
            raise Deleted

    def on_step(step: str) -> None:
        note(state=Export.State.RUNNING, step=step)

    folder, filters = export.folder / DATASET, Filters.model_validate(export.filters)
    if export.format == "parquet":
        on_step("Writing the table")
        made = export_papers(export.project, filters, folder, export.format)
    else:
        format = cast(DatasetFormat | None, export.format or None)
        made = export_dataset(export.project, filters, folder, format, on_step)
    note(step="Packing")
    _pack(folder, export.folder / ZIP)
    if export.shelf != export.folder:
        move(export.folder / ZIP, export.shelf / ZIP)
        export.folder.rmdir()
    size = size_of(export.file)
    packed = [
        Packed(export=export, episode_id=episode, undecided=verdict == UNDECIDED)
        for episode, verdict in made.verdicts.items()
    ]
    with transaction.atomic():
        note(
            state=Export.State.READY,
            step="",
            format=made.format,
            episodes=made.episodes,
            notes=made.notes,
            size=size,
        )
        Packed.objects.bulk_create(packed, batch_size=5000)


def _pack(folder: Path, destination: Path) -> None:
    """Zip the folder uncompressed, as videos are. Each file goes once packed, to spare the disk."""
    with replacing(destination) as file, ZipFile(file, "w", strict_timestamps=False) as archive:
        for path in sorted(folder.rglob("*")):
            if path.is_file():
                archive.write(path, path.relative_to(folder))
                path.unlink()
    shutil.rmtree(folder)
