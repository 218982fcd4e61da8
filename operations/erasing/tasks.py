"""Finishing erasures: after a crash, after work that was in flight, and on other machines."""

import math
import time
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone

from accounts.models import Project
from jobs.actions import enqueue, task
from jobs.models import Queue
from jobs.sqlite.base import empty_write_ahead_log
from operations.erasing import files, footage, people
from records.models import Record
from records.statements import ERASURE

SWEEP_EVERY_S = 300
# Longer than any decoding or model call that began before the erasure.
IN_FLIGHT = timedelta(hours=1)
# In the home folder: the time of the last erasure that this machine is done with. Not its id,
# which a database that is restored from a backup gives out again.
MARK = ".erasures_cleared"
# A command that lasts only seconds sweeps too.
_swept_at = -math.inf


def erasures() -> QuerySet[Record]:
    return Record.objects.filter(project__in=Project.objects.all(), kind=ERASURE).order_by("pk")


@task(Queue.DECODE)
def clear(record_id: int) -> None:
    record = Record.objects.get(pk=record_id)
    # Even an export that holds none of the footage has its texts, in the bundle.
    for export in record.project.exports.filter(created_at__lte=record.created_at):
        files.delete(folders=[export.shelf, export.folder])
        export.delete()
    is_footage = record.statement["predicate"]["erased"] == "footage"
    footage.clear(record) if is_footage else people.clear(record)


def sweep() -> None:
    """Clears erased episodes from this machine's cache, and repeats each erasure once, later."""
    global _swept_at
    if time.monotonic() - _swept_at < SWEEP_EVERY_S:
        return
    _swept_at = time.monotonic()
    mark = Path(settings.KEEPSET_HOME, MARK)
    left = erasures().order_by("created_at").defer("envelope")
    with suppress(FileNotFoundError, ValueError):
        left = left.filter(created_at__gt=datetime.fromisoformat(mark.read_text()))
    for record in left:
        erased = record.project.episodes.filter(erasure=record).values_list("digest", flat=True)
        files.delete(folders=[cache for digest in erased for cache in files.caches_of(digest)])
        if record.created_at < timezone.now() - IN_FLIGHT:
            enqueue(clear.name, [record.pk], project=record.project_id)
            mark.write_text(record.created_at.isoformat())


def compact() -> bool:
    """Overwrite what SQLite keeps of deleted rows. False if a reader still holds old pages."""
    if connection.vendor != "sqlite":
        return True
    with connection.cursor() as cursor:
        cursor.execute("VACUUM")
    return empty_write_ahead_log(connection)
