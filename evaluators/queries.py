import json
from datetime import datetime
from functools import lru_cache
from typing import Any
from uuid import UUID

from django.db.models import OuterRef, QuerySet, Subquery
from django.shortcuts import get_object_or_404

from accounts.models import Role, User
from accounts.queries import projects_of
from evaluators.builtin.base import Builtin, Weights, code_of
from evaluators.calls.errors import CannotCall
from evaluators.connections.reaching import reach
from evaluators.kinds import WATCHERS, kind_named
from evaluators.models import BUILDER_RUN, FROM_BUILDERS, EvaluatorVersion, Spending
from inputs.errors import Conflict
from jobs.reading_once import read_once
from judgments.models import Assignment, Source
from judgments.seeing import view_version

# A customer may build for their own project.
BUILDING = (Role.BUILDER, Role.CUSTOMER)


@read_once
def is_installed(version: EvaluatorVersion) -> bool:
    """False once an upgrade has changed how this version, or what it reads, behaves."""
    if version.builder_run:
        return version.checks in ("", view_version())
    kind = kind_named(version.kind)
    return kind is not None and code_of(kind, version.settings) == version.code


def reads_words(version: EvaluatorVersion) -> bool:
    """Whether the wording of the rubric can change its answers."""
    return version.builder_run or version.kind in WATCHERS


def succeeds(later: EvaluatorVersion, earlier: EvaluatorVersion) -> bool:
    """Whether they are one evaluator, but for an upgrade or what each has learned."""
    return _identity(later) == _identity(earlier)


def _identity(version: EvaluatorVersion) -> tuple[object, ...]:
    builder = version.builder_id if version.from_builder else None
    return version.kind, version.settings, builder, version.code if version.builder_run else None


def builds_for_its_project(version: EvaluatorVersion) -> bool:
    """False once its builder has lost the role that let them make it."""
    return projects_of(version.builder, *BUILDING).filter(pk=version.project_id).exists()


def ensure_installed(version: EvaluatorVersion) -> None:
    if not is_installed(version):
        what = (
            "how this version is run. Submit"
            if version.submitted
            else "the measurements that this version reads. Register"
        )
        raise Conflict("version_outdated", f"An upgrade has changed {what} it again.")


def has_spending_limit(project_id: int) -> bool:
    return Spending.objects.filter(project=project_id, cap_usd__isnull=False).exists()


@lru_cache(maxsize=32)
def runnable(project_id: int, digest: str) -> tuple[Builtin, Weights] | None:
    version = EvaluatorVersion.objects.get(project=project_id, digest=digest)
    if not ((kind := kind_named(version.kind)) and is_installed(version)):
        return None
    return kind.model_validate({**version.settings, "name": version.name}), version.weights


def runnable_now(version: EvaluatorVersion) -> tuple[Builtin, Weights] | None:
    """As `runnable`, with its models' addresses, limits and prices as they were last given."""
    return _as_set_up(version.project_id, version.digest, version.setup, version.submitted)


def with_setup(assignments: QuerySet[Assignment]) -> QuerySet[Assignment]:
    versions = EvaluatorVersion.objects.filter(
        project=OuterRef("rubric__project"), digest=OuterRef("judge")
    )
    return assignments.annotate(
        setup=Subquery(versions.values("setup")),
        is_submitted=Subquery(versions.values("submitted")),
    )


def runnable_for(assignment: Any) -> tuple[Builtin, Weights] | None:
    """As `runnable_now`, for the judge of an assignment that comes `with_setup`."""
    project = assignment.rubric.project_id
    return _as_set_up(project, assignment.judge, assignment.setup, assignment.is_submitted)


def _as_set_up(
    project_id: int, digest: str, setup: dict[str, Any] | None, submitted: bool
) -> tuple[Builtin, Weights] | None:
    found = runnable(project_id, digest)
    if not (found and found[0].models()):
        return found
    # Under a limit, the ledger refuses a model that has no price.
    if submitted and not has_spending_limit(project_id):
        raise CannotCall("A builder's submitted version runs only under a spending limit. Set one.")
    evaluator = _set_up(type(found[0]), json.dumps({**(setup or {}), "name": found[0].name}))
    return reach(evaluator, project_id, submitted=submitted), found[1]


@lru_cache(maxsize=32)
def _set_up(kind: type[Builtin], fields_json: str) -> Builtin:
    return kind.model_validate(json.loads(fields_json))


def as_recorded(version: EvaluatorVersion) -> dict[str, Any]:
    named = {"digest": version.digest, "name": version.name, "kind": version.kind}
    if not version.from_builder:
        return named
    return named | {
        "submitted_by" if version.submitted else "claimed_by": str(version.builder.public_id)
    }


def registered_at(version: EvaluatorVersion) -> datetime:
    """When its code and settings were fixed. Weights come from training gold, and tell no more."""
    if version.builder_run:
        # Its code is a claim, and anyone can claim the code of an older version.
        return version.created_at
    alike = version.project.versions.filter(kind=version.kind).defer("weights")
    # What a builder knew went into the settings, which an upgrade carries over unchanged.
    alike = alike if version.submitted else alike.filter(code=version.code)
    return min(one.created_at for one in alike if succeeds(version, one))


def versions_of(builder: User) -> QuerySet[EvaluatorVersion]:
    projects = projects_of(builder, *BUILDING)
    theirs = EvaluatorVersion.objects.filter(FROM_BUILDERS, builder=builder)
    return theirs.filter(project__in=projects).select_related("project").order_by("pk")


def access_version(builder: User, digest: str) -> EvaluatorVersion:
    return get_object_or_404(versions_of(builder), digest=digest)


def work_of(version: EvaluatorVersion) -> QuerySet[Assignment]:
    return Assignment.objects.filter(
        source=Source.EVALUATOR, judge=version.digest, rubric__project=version.project_id
    )


def access_assignment(builder: User, public_id: UUID) -> Assignment:
    leased = Assignment.objects.filter(
        source=Source.EVALUATOR,
        judge__in=versions_of(builder).filter(kind=BUILDER_RUN).values("digest"),
        leased_at__isnull=False,
    )
    return get_object_or_404(leased.select_related("episode", "rubric"), public_id=public_id)
