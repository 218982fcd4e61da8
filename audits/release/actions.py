"""Beginning a release, raising its level, and stopping it. It is never drawn again."""

from django.db import transaction
from django.db.models import Q, QuerySet

from accounts.models import Project, User
from audits.models import Release
from audits.release.deliveries import (
    AUTOMATIC,
    BY_PANEL,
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
from audits.release.signing import sign
from audits.release.status import labels_expected, obstacle_to, under_way
from audits.release.streams import read
from audits.voids import settle_voids
from batches import transitions
from batches.facts import ADVANCE
from batches.models import Batch, Intake
from inputs.errors import Conflict
from jobs.actions import enqueue_each
from records.chunking import chunks
from records.release_bound import Reading
from records.statements import digest
from reviews.actions import withdraw_reviews
from reviews.models import Review


def begin(project: Project, *, actor: User) -> list[Release]:
    """The releases that are under way. If none is, begin those that unproved decisions call for."""
    settle_voids(project.pk)
    with transaction.atomic():
        project.lock()
        releases = list(under_way(project)) or [_open(one, actor) for one in scopes_due(project)]
    for release in releases:
        advance_if_ready(release)
    return list(Release.objects.filter(pk__in=[one.pk for one in releases]).order_by("pk"))


@transaction.atomic
def stop(release: Release, *, actor: User) -> None:
    """Sign what the last finished level shows, or else what the first will once it is finished."""
    release.rubric.project.lock()
    Release.objects.filter(pk=release.pk, delivery__record=None).update(stopped_by=actor)
    _advance(release.pk)


def advance_if_ready(release: Release) -> None:
    """Take a release as far as its labels allow. While some are owed, this takes no lock."""
    if not release.delivery.intakes.filter(OWED).exists():
        with transaction.atomic():
            release.rubric.project.lock()
            _advance(release.pk)


def _open(scope: Scope, actor: User) -> Release:
    if why := obstacle_to(scope):
        raise Conflict("batch_not_running", why)
    delivery = scope.rubric.project.deliveries.create(digest="", size=0, level=0)
    transitions.deliver(scope.intakes, delivery)
    intakes, classes = delivery.intakes.all(), classes_under(scope.rubric)
    expected = labels_expected(scope, intakes, classes, standing_in(intakes.filter(STANDS)))
    digests = sorted(intakes.values_list("episode__digest", flat=True))
    delivery.digest, delivery.size = digest(digests), len(digests)
    delivery.save()
    voted = Batch.objects.filter(pk__in=intakes.filter(AUTOMATIC).values("batch"))
    levels = set(voted.values_list("fresh_level", flat=True))
    for level in levels:
        _note_left(intakes.filter(batch__fresh_level=level), level)
    release = Release.objects.create(
        delivery=delivery, rubric=scope.rubric, classes=classes, begun_by=actor
    )
    _raise_level(release, max(levels, default=0), expected=expected)
    return release


def _advance(release_id: int) -> None:
    release = Release.objects.select_related("delivery", "rubric__project").get(pk=release_id)
    delivery = release.delivery
    while delivery.record_id is None:
        last = release.last_reading
        if not delivery.intakes.filter(OWED).exists():
            _finish_level(release)
        elif last and release.stopped_by_id:
            _call_off_samples(release, last)
            sign(release, last)
        else:
            return


def _finish_level(release: Release) -> None:
    intakes, level = release.delivery.intakes.all(), release.delivery.level
    _note_left(intakes, level)
    limits, unreached = limits_of(release.rubric, release.classes), AUTOMATIC & Q(left_at=None)
    members = list(members_among(intakes.exclude(unreached), release.rubric, limits))
    standing = standing_in(intakes.filter(unreached))
    reading = read(limits, level, members, standing)
    release.readings.append(reading.model_dump(mode="json"))
    release.save(update_fields=["readings"])
    if reading.passes or release.stopped_by_id:
        sign(release, reading)
    else:
        ahead = forecast(reading, standing)
        _raise_level(release, ahead.next_level, expected=ahead.labels)


def _note_left(intakes: QuerySet[Intake], level: float) -> None:
    gone = intakes.filter(AUTOMATIC, left_at=None).exclude(STANDS)
    # Found once, since that reads the whole delivery.
    for some in chunks(list(gone.values_list("pk", flat=True))):
        transitions.note_left(Intake.objects.filter(pk__in=some), level)


def _raise_level(release: Release, level: float, *, expected: int) -> None:
    """Send experts every automatic decision that the level now reaches."""
    delivery = release.delivery
    reached = delivery.intakes.filter(AUTOMATIC, left_at=None, clock__lte=level)
    if asked := reached.count():
        transitions.send_all_to_experts(reached, Review.Purpose.RELEASE)
        enqueue_each(ADVANCE, reached, subject="pk", project=delivery.project_id)
    delivery.level, release.further_labels = level, max(expected - asked, 0)
    delivery.save(update_fields=["level"])
    release.save(update_fields=["further_labels"])


def _call_off_samples(release: Release, last: Reading) -> None:
    """Take an unfinished level's samples out of the queue. What an expert has begun goes on."""
    delivery = release.delivery
    samples = delivery.intakes.filter(BY_PANEL, left_at=None, drawn=False)
    transitions.stop_sampling(samples)
    asked = Review.objects.filter(purpose=Review.Purpose.RELEASE, outcome=None, withdrawn=False)
    withdraw_reviews(asked.filter(episode__in=samples.values("episode")))
    delivery.level = last.level
    delivery.save(update_fields=["level"])
