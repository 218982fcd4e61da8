"""Making stored work as fresh as it was when it was stored."""

from django.db.models import F

from jobs.models import Job
from judgments.models import Assignment, Pulse


def postpone(by):
    """Move on the times of all that is unfinished, as if this much time had not passed."""
    unfinished = Assignment.objects.filter(state__in=["open", "paused", "held"])
    for rows, fields in (
        (unfinished, ("offered_at", "leased_at", "leased_until", "held_until", "deadline")),
        (Job.objects, ("due_at",)),
        (Pulse.objects, ("at", "resumed_at")),
    ):
        rows.update(**{field: F(field) + by for field in fields})
