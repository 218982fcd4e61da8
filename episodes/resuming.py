"""Trying again the jobs that stopped for want of a bucket or of disk space."""

import time

from django.conf import settings
from django.db.models import Q

from inputs.buckets import Unavailable
from inputs.disk import DISK_FULL
from jobs.actions import retry_failed
from jobs.models import Job

_resumed_at = time.monotonic()


def resume() -> None:
    """An outage outlasts a job's own tries. Not at each sweep, or `keepset run` would never end."""
    global _resumed_at
    if time.monotonic() - _resumed_at < settings.KEEPSET_RESUME_S:
        return
    _resumed_at = time.monotonic()
    outage = Q(error__startswith=f"{Unavailable.__name__}: ") | Q(error=DISK_FULL)
    for project in set(Job.objects.filter(outage, due_at=None).values_list("project", flat=True)):
        retry_failed(project=project, among=outage)
