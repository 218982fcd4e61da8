"""Waking Celery's workers. A message names only a queue: the database knows what is to be done.

So a message that is lost delays work by a second, and one that comes twice repeats nothing.
"""

import time
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from django.conf import settings
from django.utils import timezone

from jobs.models import Job, Queue

if TYPE_CHECKING:
    from celery import Celery

# Workers look for due jobs this often anyway.
WAKE_EVERY_S = 1
TIMEOUT_S = 2
_woken_at: dict[str, float] = {}


@cache
def app() -> "Celery":
    from celery import Celery

    celery = Celery("keepset", broker=settings.REDIS_URL)
    celery.conf.update(
        task_ignore_result=True,
        # Together, these keep a worker whose processes are all busy from taking a message.
        worker_prefetch_multiplier=1,
        task_acks_late=True,
        broker_connection_max_retries=None,
        broker_transport_options={"socket_connect_timeout": TIMEOUT_S},
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
    )
    return celery


def send(jobs: Sequence[Job]) -> None:
    now = timezone.now()
    for queue in {job.queue for job in jobs if job.due_at and job.due_at <= now}:
        if time.monotonic() - _woken_at.get(queue, -WAKE_EVERY_S) >= WAKE_EVERY_S:
            _woken_at[queue] = time.monotonic()
            wake(queue)


def resend_overdue(queues: Sequence[str] = Queue.values, processes: int = 1) -> None:
    for queue in queues:
        if due := Job.objects.filter(queue=queue, due_at__lte=timezone.now())[:processes].count():
            wake(queue, due)


def wake(queue: str, processes: int = 1) -> None:
    """See that this many messages wait on the queue."""
    with app().producer_or_acquire() as producer:
        producer.connection.ensure_connection(max_retries=0)
        waiting = producer.channel.queue_declare(queue).message_count
        for _ in range(processes - waiting):
            app().send_task("drain", [queue], queue=queue, producer=producer, retry=False)
