"""What a project's evaluators are doing, and what depends on a connection."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from accounts.models import Project
from batches.advice import ADVISED
from batches.models import Batch
from batches.panels.shortlist import shortlist_of
from batches.queries import batches_of
from contests.queries import current_panel, members_of
from evaluators.actions import JUDGE
from evaluators.connections.queries import connected_models, versions_calling
from evaluators.deferred.steering import awaited
from evaluators.models import Connection, EvaluatorVersion
from jobs.actions import why_held
from judgments.models import Assignment
from rubrics.queries import rubric_in_use

WAITING = [Assignment.State.OPEN, Assignment.State.PAUSED]


@dataclass(frozen=True)
class Advising:
    batch: Batch
    version: EvaluatorVersion
    left: int


@dataclass(frozen=True)
class Dependants:
    """Names, but for the count of judgments that wait."""

    saved: list[str]
    shortlisted: list[str]
    seated: list[str]
    submitted: list[str]
    waiting: int

    def __bool__(self) -> bool:
        return any(vars(self).values())


def open_advice(project: Project) -> QuerySet[Assignment]:
    return Assignment.objects.filter(rubric__project=project, then=ADVISED, state__in=WAITING)


def advice_under_way(project: Project) -> list[Advising]:
    left = open_advice(project).values_list("subject", "judge").annotate(Count("pk"))
    batches, versions = batches_of(project), project.versions.defer("weights")
    return [
        Advising(batches.get(pk=batch), versions.get(digest=digest), count)
        for batch, digest, count in left.order_by("subject", "judge")
    ]


def why_calls_are_held(project: Project) -> list[str]:
    waiting = Assignment.objects.filter(rubric__project=project, state=Assignment.State.OPEN)
    asked = Q(Exists(waiting.filter(pk=OuterRef("subject"))), task=JUDGE)
    held = why_held(project=project.pk, among=asked)
    return sorted({*held, *awaited(project).errors})


def seated_in(project: Project) -> list[EvaluatorVersion]:
    rubric = rubric_in_use(project)
    panel = current_panel(rubric) if rubric else None
    return list(members_of(panel)) if panel else []


def models_named(fields: dict[str, Any]) -> Iterator[str]:
    """In a saved evaluator's fields, where only a model has a `name`."""
    for value in fields.values():
        for part in value if isinstance(value, list) else [value]:
            if isinstance(part, dict) and "name" in part:
                yield part["name"]


def dependants_of(connection: Connection) -> Dependants:
    project, model = connection.project, connection.model
    versions = versions_calling(project, model)
    saved = project.saved_evaluators.order_by("name")
    shortlisted = shortlist_of(project).evaluators or []
    asked = Assignment.objects.filter(rubric__project=project, state__in=WAITING)
    return Dependants(
        saved=[one.name for one in saved if model in models_named(one.fields)],
        shortlisted=[one["name"] for one in shortlisted if model in connected_models(one)],
        seated=[one.name for one in seated_in(project) if one in versions],
        submitted=sorted({one.name for one in versions if one.submitted}),
        waiting=asked.filter(judge__in=[one.digest for one in versions]).count(),
    )
