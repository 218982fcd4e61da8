"""Handing jobs to Celery. A message is only a reminder: the database knows what is owed."""

from collections.abc import Sequence
from datetime import timedelta
from functools import cache

from celery import Celery
from django.conf import settings
from django.utils import timezone

from jobs.models import Job

LEASE = timedelta(minutes=10)
CHUNK = 500


@cache
def app() -> Celery:
    celery = Celery("keepset", broker=settings.REDIS_URL)
    celery.conf.update(task_ignore_result=True, worker_prefetch_multiplier=1)
    return celery


def send(jobs: Sequence[Job]) -> None:
    for start in range(0, len(jobs), CHUNK):
        chunk = jobs[start : start + CHUNK]
        for job in chunk:
            later = job.due_at if job.due_at and job.due_at > timezone.now() else None
            app().send_task("run", [job.pk], queue=job.queue, eta=later)
        Job.objects.filter(pk__in=[job.pk for job in chunk], due_at__lte=timezone.now()).update(
            due_at=timezone.now() + LEASE
        )


def resend_overdue() -> None:
    send(list(Job.objects.filter(due_at__lte=timezone.now()).order_by("pk")))
