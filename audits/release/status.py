"""What a release would take, and how far one has come."""

from dataclasses import dataclass

from django.db.models import Count, QuerySet

from accounts.models import Project
from audits.models import Release
from audits.release.deliveries import (
    OWED,
    STANDS,
    Scope,
    classes_under,
    limits_of,
    members_among,
    scopes_due,
    standing_in,
)
from audits.release.forecast import forecast
from audits.release.streams import Standing, read
from batches.models import Batch, Intake


@dataclass(frozen=True)
class Outlook:
    """A release that has not begun."""

    scope: Scope
    # Those of the scope's that hold any of its episodes.
    batches: list[Batch]
    episodes: int
    unproved: Standing
    # The labels that its episodes already wait for, and those that it is expected to add.
    owed: int
    further_labels: int
    # Why it cannot begin, if it cannot.
    obstacle: str


def releases_of(project: Project) -> QuerySet[Release]:
    """Newest first."""
    found = Release.objects.filter(delivery__project=project)
    return found.select_related("delivery__record", "rubric").order_by("-pk")


def under_way(project: Project) -> QuerySet[Release]:
    return releases_of(project).filter(delivery__record=None).order_by("pk")


def labels_owed(release: Release) -> int:
    """How many of its episodes wait for people's word. None does once it is signed."""
    delivery = release.delivery
    return 0 if delivery.record_id else delivery.intakes.filter(OWED).count()


def labels_later(release: Release) -> int:
    """How many more than those its later levels are expected to ask for.

    Experts may since have been asked for other reasons, so it is at most the decisions that stand.
    """
    if release.stopped_by_id:
        return 0
    return release.delivery.intakes.filter(STANDS)[: release.further_labels].count()


def statement_of(release: Release) -> str:
    """What it says, in the words that were signed. Empty until then."""
    record = release.delivery.record
    return str(record.statement["predicate"]["statement"]) if record else ""


def is_weaker(release: Release) -> bool:
    """Whether it was signed before its ceilings were proved."""
    reading = release.last_reading
    return bool(release.delivery.record_id and reading and not reading.passes)


def outlooks(project: Project) -> list[Outlook]:
    return [outlook_of(scope) for scope in scopes_due(project)]


def outlook_of(scope: Scope) -> Outlook:
    """It reads every label of the delivery. Undecided episodes are left out, lest it show votes."""
    intakes = scope.intakes
    standing = standing_in(intakes.filter(STANDS))
    holding = set(intakes.values_list("batch", flat=True).distinct())
    return Outlook(
        scope=scope,
        batches=[batch for batch in scope.batches if batch.pk in holding],
        unproved=standing,
        further_labels=labels_expected(scope, intakes, classes_under(scope.rubric), standing),
        obstacle=obstacle_to(scope),
        **intakes.aggregate(episodes=Count("pk"), owed=Count("pk", filter=OWED)),
    )


def labels_expected(
    scope: Scope, intakes: QuerySet[Intake], classes: list[str], standing: Standing
) -> int:
    """How many labels a release of these would add to those that are owed already."""
    limits = limits_of(scope.rubric, classes)
    labelled = intakes.filter(decision__judgment__isnull=False)
    level = max(batch.fresh_level for batch in scope.batches)
    reading = read(limits, level, list(members_among(labelled, scope.rubric, limits)), standing)
    return forecast(reading, standing).labels


def obstacle_to(scope: Scope) -> str:
    """A batch cannot be left out, since choosing batches by their audits would break the bound."""
    voted = scope.intakes.filter(panel_verdict__isnull=False)
    for batch in scope.batches:
        if batch.state != Batch.State.RUNNING and voted.filter(batch=batch).exists():
            return (
                f"The batch {batch.name} is {batch.state}. Resume it first: a release covers "
                "every batch that a panel has voted on."
            )
    return ""
