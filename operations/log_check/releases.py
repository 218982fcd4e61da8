"""Matching a release's record with its delivery, its readings and the decisions that it proves."""

from collections.abc import Iterable
from itertools import chain, starmap

from django.db.models.functions import Coalesce

from audits.models import LotRecord, Release
from batches.models import Decision, Delivery, Proof
from operations.log_check.differences import Differences, differing, failing
from records.checking import Signed
from records.release_bound import Reading
from records.statements import digest


def compare_release(one: Signed) -> Differences:
    if "lot" in one.says:
        return _compare_lot(one)
    releases = Release.objects.select_related("delivery", "rubric", "begun_by", "stopped_by")
    if not (row := releases.filter(delivery__record=one.record).first()):
        return None
    delivery, reading = row.delivery, Reading.model_validate(one.says)
    digests = sorted(delivery.intakes.values_list("episode__digest", flat=True))
    batches = delivery.intakes.values_list("batch__public_id", flat=True).distinct()
    return [
        *differing(
            one.says,
            level=delivery.level,
            rubric=row.rubric.digest,
            begun_by=str(row.begun_by.public_id),
        ),
        *failing(
            episodes=digest(digests) == delivery.digest == one.subject,
            size=delivery.size == one.says["delivery"]["episodes"],
            batches=set(map(str, batches)) == set(one.says["delivery"]["batches"]),
            classes=row.classes == [s.name for s in reading.streams if s.kind == "failure"],
            reading=row.last_reading == reading,
            proves=_proves_the_same(delivery, one.says["proves"]),
        ),
    ]


def _proves_the_same(delivery: Delivery, ranges: Iterable[list[int]]) -> bool:
    """Whether the standing panel decisions that count as released are those that it names."""
    named = set(chain.from_iterable(starmap(range, ranges)))
    first = Coalesce("decision__restates__record__index", "decision__record__index")
    standing = delivery.intakes.filter(decision__decided_by=Decision.By.PANEL)
    rows = standing.values_list(first, "left_at", "summary__proof")
    return all(
        (index in named) == (left_at is None) == (proof == Proof.RELEASE)
        for index, left_at, proof in rows.iterator()
    )


def _compare_lot(one: Signed) -> Differences:
    if not (lot := LotRecord.objects.filter(record=one.record).first()):
        return None
    return differing(one.says, batch=str(lot.batch.public_id)) + failing(
        delivery=not Delivery.objects.filter(record=one.record).exists()
    )
