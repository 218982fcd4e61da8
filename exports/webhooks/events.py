"""Finding what has happened in a project, and queueing its messages."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from django.db import transaction
from django.db.models import Count, Exists, OuterRef
from django.utils import timezone

from accounts.models import Project
from audits.models import Alarm, Release
from audits.release.status import releases_of
from batches.actions import ADMIT
from batches.facts import ADVANCE
from batches.models import UNPROVED, Batch, Decision, IntakeSummary
from batches.queries import batches_of
from exports.models import Webhook, WebhookEvent, WebhookMessage
from jobs.actions import enqueue
from jobs.models import Job

DELIVER = "webhook.deliver"
OF_NOTICES = {
    "seat_lost": "seat.lost",
    "recall": "decisions.recalled",
    "certificate_void": "decisions.recalled",
}


def announce(project: Project) -> None:
    known = set(project.webhook_events.values_list("key", flat=True))
    for key, kind, data in _news(project, known):
        record(project, key, kind, data, to=project.webhooks.all())


@transaction.atomic
def record(
    project: Project, key: str, kind: str, data: dict[str, Any], *, to: Iterable[Webhook]
) -> None:
    data = {"project": str(project.public_id), **data}
    body = json.dumps({"type": kind, "timestamp": timezone.now().isoformat(), "data": data})
    event, new = project.webhook_events.get_or_create(
        key=key, defaults={"type": kind, "body": body}
    )
    for webhook in to if new else ():
        send(event, webhook)


@transaction.atomic
def send(event: WebhookEvent, webhook: Webhook) -> None:
    message = WebhookMessage.objects.create(webhook=webhook, event=event)
    enqueue(DELIVER, [message.pk], project=webhook.project_id)


def _news(project: Project, known: set[str]) -> Iterator[tuple[str, str, dict[str, Any]]]:
    for notice in project.notices.filter(builder=None, kind__in=OF_NOTICES).order_by("pk"):
        if (key := f"notice {notice.pk}") not in known:
            yield key, OF_NOTICES[notice.kind], {"text": notice.text}

    signed = releases_of(project).exclude(delivery__record=None).select_related(None)
    for release in signed.defer("readings").order_by("pk"):
        if (key := f"release {release.pk}") not in known:
            yield key, "release.signed", _about_release(release)

    # Read before the summaries, so that a recall in between cannot pass for a second completion.
    recalled = Decision.objects.filter(recall__in=project.records.filter(kind="recall"))
    recalls = dict(recalled.values_list("intake__batch").annotate(Count("pk")))
    summaries = IntakeSummary.objects.filter(batch=OuterRef("pk"), current=True)
    running = batches_of(project).filter(Exists(summaries), state=Batch.State.RUNNING)
    for batch in running:
        if (key := f"batch {batch.pk} after {recalls.get(batch.pk, 0)} recalls") in known:
            continue
        current = project.summaries.filter(batch=batch, current=True)
        pending = current.filter(verdict=IntakeSummary.PENDING)
        # Twice, since a recall may make episodes pending and then end its hold, both in between.
        if not (pending.exists() or _is_held(batch) or pending.exists()):
            verdicts = dict(current.values_list("verdict").annotate(Count("pk")))
            data = {"batch": str(batch.public_id), "name": batch.name, "verdicts": verdicts}
            yield key, "batch.completed", data | {"unproved": current.filter(UNPROVED).count()}


def _about_release(release: Release) -> dict[str, Any]:
    record = release.delivery.record
    assert record is not None
    said = record.statement["predicate"]
    return {
        "release": str(release.public_id),
        "record": record.index,
        "result": said["result"],
        "statement": said["statement"],
        "episodes": said["delivery"]["episodes"],
        "batches": said["delivery"]["batches"],
    }


def _is_held(batch: Batch) -> bool:
    """Whether a release, an alarm or a queued job may yet take back some of its decisions."""
    queued = Job.objects.filter(project=batch.rubric.project_id, task__in=(ADMIT, ADVANCE))
    unsigned = Release.objects.filter(delivery__record=None)
    return (
        unsigned.filter(delivery__intakes__batch=batch).exists()
        or Alarm.objects.filter(recall_done=False, panel__intakes__batch=batch).exists()
        or queued.filter(subject__in=batch.intakes.values("pk")).exists()
    )
