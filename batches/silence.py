"""Seats whose builders have stopped answering, and what the customer chose to do about it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Max, QuerySet
from django.utils import timezone

from accounts.actions import tell
from batches.facts import ADVANCE
from batches.models import Batch, Intake
from batches.voting import VOTE_WITHIN
from evaluators.models import BUILDER_RUN, EvaluatorVersion
from evaluators.queries import work_of
from judgments.actions import fail_all
from judgments.models import NO_ANSWER, SILENT, Assignment, Judgment, Pulse

SILENT_AFTER = timedelta(minutes=15)


@dataclass(frozen=True)
class Silence:
    version: EvaluatorVersion
    batch: Batch
    last_answer: datetime | None
    # Its votes on this batch that have waited too long.
    unanswered: QuerySet[Assignment]


def silences(batches: QuerySet[Batch]) -> Iterator[Silence]:
    """The seats whose work has waited a while, and that have answered nothing meanwhile."""
    since = timezone.now() - SILENT_AFTER
    if Pulse.objects.filter(resumed_at__gt=since).exists():
        return
    seated = EvaluatorVersion.objects.filter(kind=BUILDER_RUN, seats__isnull=False)
    for version in seated.filter(project__in=batches.values("rubric__project")).distinct():
        waiting = work_of(version).filter(
            then=ADVANCE, state=Assignment.State.OPEN, offered_at__lt=since
        )
        if not waiting.exists():
            continue
        answers = Judgment.objects.filter(judge=version.digest).exclude(error__in=NO_ANSWER)
        last = answers.aggregate(at=Max("created_at"))["at"]
        if last is None or last < since:
            held_up = Intake.objects.filter(pk__in=waiting.values("subject")).values("batch")
            for batch in batches.filter(pk__in=held_up):
                unanswered = waiting.filter(subject__in=batch.intakes.values("pk"))
                yield Silence(version, batch, last, unanswered)


def respond(silence: Silence) -> None:
    version, batch = silence.version, silence.batch
    text = (
        f"The seat of {version.name} has answered nothing for {SILENT_AFTER.seconds // 60} minutes."
    )
    spell = f"{version.pk} {silence.last_answer}"
    choose = f"Choose whether batch {batch.name} waits for it or goes to experts."
    tell(version.project, f"{text} {choose}", kind="seat_silent", key=f"{spell} {batch.pk}")
    tell(version.project, text, kind="seat_silent", key=spell, builder=version.builder)
    if batch.when_silent == Batch.WhenSilent.EXPERTS:
        fail_all(silence.unanswered, SILENT)
    elif batch.when_silent == Batch.WhenSilent.HOLD:
        now = timezone.now()
        silence.unanswered.filter(deadline__lt=now + VOTE_WITHIN / 2).update(
            deadline=now + VOTE_WITHIN
        )
