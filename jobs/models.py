from django.db import models
from django.utils import timezone


class Queue(models.TextChoices):
    DECODE = "decode", "Bound by the processor"
    JUDGE = "judge", "Waits on evaluators"
    DECIDE = "decide", "Short database work"


class Job(models.Model):
    """One task to run on one row. It is deleted once the task has returned."""

    task = models.CharField(max_length=100)
    subject = models.BigIntegerField()
    project = models.BigIntegerField(db_index=True)
    queue = models.CharField(max_length=10, choices=Queue)
    # Null once the task is held, or has failed too often to try again unasked.
    due_at = models.DateTimeField(null=True, default=timezone.now)
    failures = models.PositiveSmallIntegerField(default=0)
    error = models.TextField(blank=True)
    # The process that has taken it. `due_at` is then the end of its lease.
    holder = models.CharField(max_length=32, blank=True, default="", db_default="")
    # How many times in a row it was begun after its holder had died.
    deaths = models.PositiveSmallIntegerField(default=0, db_default=0)

    class Meta:
        indexes = [
            models.Index(fields=["queue", "due_at"]),
            models.Index(fields=["queue", "project", "due_at", "id"], name="jobs_in_turn"),
            models.Index(fields=["holder"], condition=~models.Q(holder=""), name="jobs_taken"),
        ]


class Heartbeat(models.Model):
    """When a worker was last alive, or the shared sweep last ran."""

    name = models.CharField(max_length=300, primary_key=True)
    at = models.DateTimeField()
    # A worker's number of processes, by queue.
    processes = models.JSONField(default=dict)
