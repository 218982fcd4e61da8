"""The Celery app that `keepset worker` runs."""

import os
from ctypes import c_bool
from multiprocessing import RawValue

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "keepset.settings")
django.setup()

from jobs import broker, pool, sweeps  # noqa: E402
from jobs.models import Job, Queue  # noqa: E402

# A process has one interpreter lock, so work for the processor takes more processes instead.
THREADS = {**pool.THREADS, Queue.DECODE: 1}
SWEEP_S = 5
# A lull is no reason to close connections, and lose the queries that they have prepared.
LINGER_S = 10
# Shared with the processes that are forked from this one.
stopping = RawValue(c_bool)


def drain(queue: str) -> None:
    threads, parent = {Queue(queue): THREADS[Queue(queue)]}, os.getppid()

    def must_stop() -> bool:
        return bool(stopping.value) or os.getppid() != parent

    pool.drain(Job.objects.all(), threads, must_stop=must_stop, linger_s=LINGER_S)


def sweep() -> None:
    broker.resend_overdue()
    sweeps.sweep()


app = broker.app()
app.task(drain, name="drain")
app.task(sweep, name="sweep")
# For whoever runs Celery's own commands. `keepset worker` needs no beat.
app.conf.beat_schedule = {
    "sweep": {
        "task": "sweep",
        "schedule": SWEEP_S,
        "options": {"queue": Queue.DECIDE.value, "expires": SWEEP_S},
    }
}
