import json
from functools import lru_cache
from typing import Any, TypeVar

from django.db.models import Model, QuerySet

from checks.batch import by_itself, duplicate_of, examined, extended
from checks.findings import Assessment
from checks.measure import version
from checks.measurements import Measurements
from checks.models import Measured
from checks.tuning import tuned, tuned_findings
from episodes.models import Episode
from jobs.prepared import prepared
from records.statements import digest
from rubrics.check_ids import CheckId
from rubrics.measuring import CheckSettings
from rubrics.schema import Rubric

M = TypeVar("M", bound=Model)
CAME_ALONG: Any = Episode._meta.get_field("measured")


def basis_of(episode: Episode) -> str:
    return _digest_of(json.dumps([version(), episode.description]))


@lru_cache(maxsize=256)
def _digest_of(plain_json: str) -> str:
    """Every step of an episode asks, and the canonical form takes far longer than the plain one."""
    return digest(json.loads(plain_json))


def with_measured(rows: QuerySet[M]) -> QuerySet[M]:
    """Rows that have an episode, with what the functions here read fetched in the same query."""
    bulky = ("episode__measured__measurements", "episode__measured__fingerprint")
    return rows.select_related("episode__measured").defer(*bulky)


def needs_measuring(episode: Episode) -> bool:
    return (measured := _measured(episode)) is None or measured.basis != basis_of(episode)


def _measured(episode: Episode) -> Measured | None:
    if CAME_ALONG.is_cached(episode):
        return getattr(episode, "measured", None)
    return next(iter(_stored(episode.pk)), None)


def _measured_or_fail(episode: Episode) -> Measured:
    if (measured := _measured(episode)) is None:
        raise Measured.DoesNotExist
    return measured


@prepared
def _stored(episode: int) -> QuerySet[Measured]:
    return Measured.objects.filter(episode=episode).defer("measurements", "fingerprint")


def assessment_of(episode: Episode, rubric: Rubric) -> Assessment:
    """What gates and judges read. Duplicates aside, none of it depends on the rest of the batch."""
    if episode.erasure_id:
        return Assessment(findings=[], not_assessed=[], duration_s=None, playable=[], summary={})
    measured = _measured_or_fail(episode)
    settings, original = rubric.checks, measured.duplicate_of
    if settings.only_filters:
        assessment = tuned(measured.parsed_assessment, settings)
    else:
        basis = episode.digest + measured.basis
        assessment = _reassessed(episode, basis, settings.model_dump_json(), rubric.gated)
    if original is None:
        return assessment
    return extended(assessment, [*tuned_findings([duplicate_of(original.name)], settings)])


@lru_cache(maxsize=1024)
def _reassessed(
    episode: Episode, _basis: str, settings_json: str, gated: frozenset[CheckId]
) -> Assessment:
    settings = CheckSettings.model_validate_json(settings_json)
    stored = Measured.objects.values_list("measurements", flat=True).get(episode=episode)
    alone = examined(episode.source, Measurements.model_validate(stored), settings)
    return by_itself(alone, settings, gated)


def version_of(episode: Episode) -> str:
    return _measured_or_fail(episode).version
