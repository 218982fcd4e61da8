"""What a release would take, for a page. In a large project a job works that out."""

from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Max
from django.utils import timezone

from accounts.models import Project
from audits.models import StoredOutlook
from audits.release.deliveries import Scope
from audits.release.status import Outlook, obstacle_to, outlooks
from audits.release.streams import Standing
from batches.models import UNPROVED
from batches.queries import batches_of
from batches.stored_totals import count, rows_with
from jobs.actions import enqueue
from jobs.models import Job

ESTIMATE = "release.estimate"
# In a project of up to this many episodes, a page can wait for the estimate.
MOST_AT_ONCE = 3000
# Little that bears on an estimate leaves no record, but a draw for gold is such a thing.
GOOD_FOR = timedelta(minutes=10)


@dataclass(frozen=True)
class Estimate:
    outlooks: list[Outlook]
    # None unless it was made earlier, by a job.
    made_at: datetime | None = None
    # A job is making another.
    is_awaited: bool = False


def ask_for_estimate(project: Project) -> Estimate:
    """The latest estimate. If it may be out of date, this has a new one made."""
    totals = rows_with(project)
    if not count(totals.filter(UNPROVED)):
        return Estimate([])
    if count(totals) <= MOST_AT_ONCE:
        return Estimate(outlooks(project))
    # One from before a release began is of other episodes.
    same = StoredOutlook.objects.filter(project=project, deliveries=project.deliveries.count())
    stored = same.first()
    is_stale = (
        stored is None
        or stored.last_record != _last_record(project)
        or stored.made_at < timezone.now() - GOOD_FOR
    )
    if is_stale and not Job.objects.filter(task=ESTIMATE, subject=project.pk).exists():
        enqueue(ESTIMATE, [project.pk], project=project.pk)
    if stored is None:
        return Estimate([], is_awaited=True)
    return Estimate([_read(one, project) for one in stored.found], stored.made_at, is_stale)


def store_estimate(project: Project) -> None:
    # These come first, so that whatever changes meanwhile leaves it stale.
    since = {
        "made_at": timezone.now(),
        "last_record": _last_record(project),
        "deliveries": project.deliveries.count(),
    }
    found = [_written(one) for one in outlooks(project)]
    StoredOutlook.objects.update_or_create(project=project, defaults=since | {"found": found})


def _last_record(project: Project) -> int:
    return int(project.records.aggregate(last=Max("index", default=0))["last"])


def _written(outlook: Outlook) -> dict[str, Any]:
    return {
        "rubric": outlook.scope.rubric.pk,
        "batches": [batch.pk for batch in outlook.scope.batches],
        "holding": [batch.pk for batch in outlook.batches],
        "episodes": outlook.episodes,
        "unproved": asdict(outlook.unproved),
        "owed": outlook.owed,
        "further_labels": outlook.further_labels,
    }


def _read(stored: dict[str, Any], project: Project) -> Outlook:
    batches = batches_of(project).filter(pk__in=stored["batches"]).order_by("pk")
    scope = Scope(project.rubrics.get(pk=stored["rubric"]), tuple(batches))
    return Outlook(
        scope=scope,
        batches=[
            one for one in scope.batches if one.pk in stored.get("holding", stored["batches"])
        ],
        episodes=stored["episodes"],
        unproved=Standing(**stored["unproved"]),
        owed=stored["owed"],
        further_labels=stored["further_labels"],
        obstacle=obstacle_to(scope),
    )
