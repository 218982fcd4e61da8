from django.db import models
from django.utils import timezone


class Queue(models.TextChoices):
    DECODE = "decode", "Bound by the processor"
    JUDGE = "judge", "Waits on evaluators"
    DECIDE = "decide", "Short database work"


class Job(models.Model):
    """Work that is owed: one task on one row. It is deleted once the task has returned."""

    task = models.CharField(max_length=100)
    subject = models.BigIntegerField()
    project = models.BigIntegerField(db_index=True)
    queue = models.CharField(max_length=10, choices=Queue)
    # Null once the task is held, or has failed too often to try again unasked.
    due_at = models.DateTimeField(null=True, default=timezone.now)
    failures = models.PositiveSmallIntegerField(default=0)
    error = models.TextField(blank=True)

    class Meta:
        indexes = [models.Index(fields=["queue", "due_at"])]
