from functools import lru_cache
from typing import Any

from django.db.models import QuerySet

from checks.batch import compare, duplicate_of, examined, extended, frozen_reference
from checks.findings import Assessment
from checks.measure import version
from checks.measurements import Measurements
from checks.models import Measured
from episodes.models import Episode
from jobs.prepared import prepared
from records.statements import digest
from rubrics.measuring import CheckSettings
from rubrics.schema import Rubric


def basis_of(episode: Episode) -> str:
    return digest([version(), episode.description])


def needs_measuring(episode: Episode) -> bool:
    return _basis(episode.pk) != [basis_of(episode)]


@prepared
def _basis(episode: int) -> QuerySet[Measured, str]:
    return Measured.objects.filter(episode=episode).values_list("basis", flat=True)


@prepared
def _stored(episode: int) -> QuerySet[Measured, tuple[str, Any, str | None]]:
    row = Measured.objects.filter(episode=episode)
    return row.values_list("basis", "assessment", "duplicate_of__name")


def assessment_of(episode: Episode, rubric: Rubric) -> Assessment:
    """What gates and judges read. Duplicates aside, none of it depends on the rest of the batch."""
    if episode.erasure_id:
        return Assessment(findings=[], not_assessed=[], duration_s=None, playable=[], summary={})
    if not (rows := _stored(episode.pk)):
        raise Measured.DoesNotExist
    [(basis, stored, original)] = rows
    if rubric.checks.model_dump(exclude_defaults=True).keys() <= {"streams"}:
        assessment = Assessment.model_validate(stored)
    else:
        assessment = _reassessed(episode, episode.digest + basis, rubric.checks.model_dump_json())
    return extended(assessment, [duplicate_of(original)]) if original else assessment


@lru_cache(maxsize=1024)
def _reassessed(episode: Episode, _basis: str, settings_json: str) -> Assessment:
    settings = CheckSettings.model_validate_json(settings_json)
    stored = Measured.objects.values_list("measurements", flat=True).get(episode=episode)
    alone = examined(episode.source, Measurements.model_validate(stored), settings)
    reference = frozen_reference(settings)
    return compare([alone], reference)[0] if reference else alone.assessment


def version_of(episode: Episode) -> str:
    return _version(episode.pk)[0]


@prepared
def _version(episode: int) -> QuerySet[Measured, str]:
    return Measured.objects.filter(episode=episode).values_list("version", flat=True)
