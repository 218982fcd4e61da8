from contextlib import suppress

from django.utils import timezone

from judgments.actions import Refused, fail
from judgments.models import Assignment


def expire() -> None:
    overdue = Assignment.objects.filter(state=Assignment.State.OPEN, deadline__lt=timezone.now())
    for assignment in overdue.select_related("rubric"):
        with suppress(Refused):
            fail(assignment, "deadline")
