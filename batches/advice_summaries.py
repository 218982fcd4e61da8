"""Keeping a summary for each answer of an adviser."""

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, QuerySet

from batches.models import AdviceSummary, Batch
from evaluators.captions import defect_rates
from judgments.models import Assignment, Judgment
from judgments.queries import assignments_for
from records.chunking import chunks
from rubrics.schema import Rubric

ADVISED = "batch.note_advice"
# What a model could not judge deserves a look before what it would keep.
VERDICTS = ("reject", "rework", "abstain", "keep")
SEVERITIES = ("high", "medium", "low")
AT_ONCE = 500
# PostgreSQL indexes no value of over 2,700 bytes.
LONGEST_NAME = 1000


def note_newest(batch: Batch) -> None:
    """Summarise new answers, at a fixed cost. It may miss one that committed late."""
    newest = batch.advice.aggregate(pk=Max("pk", default=0))["pk"]
    asked = assignments_for(ADVISED, batch.pk).filter(pk=OuterRef("assignment"))
    _note(batch, Judgment.objects.filter(Exists(asked), pk__gt=newest))


def note_all(batch: Batch) -> int:
    """Summarise every answer. Returns how many summaries the batch has, which never falls."""
    noted = batch.advice.count()
    answered = assignments_for(ADVISED, batch.pk).filter(state=Assignment.State.ANSWERED)
    if answered.count() == noted:
        return noted
    _note(batch, Judgment.objects.filter(assignment__in=answered, advice_summary=None))
    return batch.advice.count()


def gravity(severity: str, reason: str, rubric: Rubric) -> int:
    """The gravest is 0."""
    return 2 * SEVERITIES.index(severity) + (not rubric.classes_of([reason]))


def sort_key(judgment: Judgment, rubric: Rubric) -> bytes:
    """Sorts the worst first, and then by name. Databases sort bytes as Python does."""
    failures = judgment.content.get("failures", ())
    gravities = sorted(gravity(one["severity"], one["reason"], rubric) for one in failures)
    # The mildest possible closes each list, so that a further failure ranks worse.
    worst = bytes([VERDICTS.index(judgment.verdict), *gravities, 255])
    name = judgment.episode.name.encode()[:LONGEST_NAME]
    return worst + name + judgment.episode_id.to_bytes(9)


def _note(batch: Batch, judgments: QuerySet[Judgment]) -> None:
    ids = list(judgments.order_by("pk").values_list("pk", flat=True))
    for some in chunks(ids, AT_ONCE):
        _note_some(batch, some)


@transaction.atomic
def _note_some(batch: Batch, ids: list[int]) -> None:
    project = batch.rubric.project
    project.lock()
    versions = dict(project.versions.values_list("digest", "pk"))
    said = Judgment.objects.filter(pk__in=ids).select_related("episode").defer("episode__files")
    summaries = [_summary(one, batch, versions[one.judge]) for one in said]
    AdviceSummary.objects.bulk_create(summaries, ignore_conflicts=True)
    tries = AdviceSummary.objects.filter(
        episode__in=[summary.episode_id for summary in summaries], latest=True
    )
    later = AdviceSummary.objects.filter(
        episode=OuterRef("episode"),
        batch=OuterRef("batch"),
        version=OuterRef("version"),
        pk__gt=OuterRef("pk"),
    )
    tries.filter(Exists(later)).update(latest=False)


def _summary(judgment: Judgment, batch: Batch, version: int) -> AdviceSummary:
    captions = len(judgment.episode.description.get("captions", ()))
    defects = defect_rates({judgment: (captions, judgment.answer)}) if captions else []
    return AdviceSummary(
        judgment=judgment,
        batch=batch,
        version_id=version,
        episode_id=judgment.episode_id,
        verdict=AdviceSummary.ERROR if judgment.error else judgment.verdict,
        error=judgment.error,
        cost_usd=judgment.cost_usd,
        sort_key=sort_key(judgment, batch.rubric.definition),
        captions=captions,
        flagged=sum(one.flagged for one in defects),
    )
