"""The Celery app that `keepset worker` runs."""

import os

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "keepset.settings")
django.setup()

from jobs import actions, broker  # noqa: E402
from jobs.models import Job, Queue  # noqa: E402

SWEEP_S = 5


def run(job_id: int) -> None:
    if job := Job.objects.filter(pk=job_id, due_at__isnull=False).first():
        actions.run(job)


def sweep() -> None:
    broker.resend_overdue()
    actions.sweep()


app = broker.app()
app.task(run, name="run")
app.task(sweep, name="sweep")
app.conf.beat_schedule = {
    "sweep": {
        "task": "sweep",
        "schedule": SWEEP_S,
        "options": {"queue": Queue.DECIDE.value, "expires": SWEEP_S},
    }
}
