"""Which process works on a job. A lease that is not renewed makes the job due again."""

import time
import uuid
from datetime import datetime, timedelta

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from jobs.models import Job, Queue
from jobs.prepared import compiled


class Holder:
    def __init__(self, jobs: QuerySet[Job]) -> None:
        self.jobs, self.name = jobs, uuid.uuid4().hex
        self._lease = timedelta(seconds=settings.KEEPSET_LEASE_S)
        self._renewed_at = time.monotonic()
        self._last_project = dict.fromkeys(Queue, -1)

    def take(self, queue: Queue, most: int) -> list[Job]:
        """Leases due jobs of the next project in turn, so a large batch holds up no other's.

        A job comes with the holder that it had, which is blank unless that one died.
        """
        # On SQLite even a transaction that finds nothing would take the write lock.
        if not _first_due(queue.value, now := timezone.now(), self.name):
            return []
        due = self.jobs.filter(queue=queue, due_at__lte=now).exclude(holder=self.name)
        if connection.vendor == "sqlite" and not due.exists():
            return []
        free = due.order_by("project", "due_at", "pk").select_for_update(skip_locked=True)
        with transaction.atomic():
            found = list(free.filter(project__gt=self._last_project[queue])[:most] or free[:most])
            if not found:
                return []
            self._last_project[queue] = found[0].project
            jobs = [job for job in found if job.project == found[0].project]
            taken = Job.objects.filter(pk__in=[job.pk for job in jobs])
            taken.update(holder=self.name, due_at=timezone.now() + self._lease)
        return jobs

    def renew(self, ids: list[int]) -> set[int]:
        """Extends the leases if it is time to. Returns the ids that it then finds it has lost."""
        if time.monotonic() - self._renewed_at <= self._lease.total_seconds() / 3:
            return set()
        self._held(ids).update(due_at=timezone.now() + self._lease)
        # If a commit's answer was lost, some are held that nobody here knows of.
        release(Job.objects.filter(~Q(pk__in=ids), holder=self.name))
        self._renewed_at = time.monotonic()
        return set(ids) - set(self._held(ids).values_list("pk", flat=True))

    def delete(self, ids: list[int]) -> None:
        self._held(ids).delete()

    def give_back(self, ids: list[int]) -> None:
        release(self._held(ids))

    def _held(self, ids: list[int]) -> QuerySet[Job]:
        return Job.objects.filter(pk__in=ids, holder=self.name)


@compiled
def _first_due(queue: str, now: datetime, holder: str) -> QuerySet[Job, int]:
    """In any project. Mostly there is none, which this finds without building a query."""
    due = Job.objects.filter(queue=queue, due_at__lte=now).exclude(holder=holder)
    return due.values_list("pk", flat=True)[:1]


def release(jobs: QuerySet[Job]) -> None:
    jobs.update(holder="", due_at=timezone.now())


def end_all() -> None:
    """Makes every leased job due, for whoever knows that all their holders have died."""
    Job.objects.exclude(holder="").update(due_at=timezone.now())
