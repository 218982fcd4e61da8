"""A builder's versions, and their work."""

from typing import Annotated, Any, Literal, Self
from uuid import UUID

import rfc8785
from django.urls import path
from pydantic import BaseModel, Field, field_validator, model_validator
from rest_framework.request import Request

from accounts.queries import access_project, user_of
from accounts.rest import Invalid, route
from evaluators import payloads, remote
from evaluators.queries import BUILDING, access_assignment, access_version, versions_of
from judgments.queries import faults_in
from rubrics.answers import Answer
from rubrics.fields import Part

MOST_AT_ONCE = 100
SETTINGS_BYTES = 16_384
Digest = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]


class NewVersion(Part):
    project: UUID
    name: str = Field(pattern=r"^[^\x00-\x1f]+$", max_length=100)
    code: Digest = Field(description="A SHA-256 that changes whenever the evaluator's code does.")
    settings: dict[str, Any] = Field({}, description="Model, prompt, sampling: at most 16 KB.")
    reads_measurements: bool = Field(
        True, description="If so, an upgrade that changes the checks makes this a new version."
    )

    @field_validator("settings")
    @classmethod
    def _can_be_named(cls, settings: dict[str, Any]) -> dict[str, Any]:
        canonical = rfc8785.dumps(settings)
        if len(canonical) > SETTINGS_BYTES:
            raise ValueError("Settings take at most 16 KB.")
        if rb"\u0000" in canonical.replace(rb"\\", b""):
            raise ValueError("Settings cannot hold a NUL character.")
        return settings


class Versions(BaseModel):
    versions: list[payloads.Version]


class Leasing(Part):
    count: int = Field(1, ge=1, le=MOST_AT_ONCE)


class Heartbeat(Part):
    assignments: list[UUID] = Field(max_length=1000)


class Assignments(BaseModel):
    assignments: list[payloads.Assignment]


class Submission(Part):
    version: Digest = Field(description="The version that did the work.")
    answer: Answer | None = None
    error: Literal["crashed", "timed_out", "invalid_answer"] | None = None
    cost_usd: float | None = Field(None, ge=0, le=1e6)

    @model_validator(mode="after")
    def _says_one_thing(self) -> Self:
        if (self.answer is None) == (self.error is None):
            raise ValueError("Give either `answer` or `error`.")
        return self


class Receipt(BaseModel):
    id: UUID


@route("POST", tag="Versions")
def register_version(request: Request, body: NewVersion) -> payloads.Version:
    """Register an immutable version. Sent twice, it makes one."""
    builder = user_of(request)
    project = access_project(builder, body.project, *BUILDING)
    described = body.model_dump(exclude={"project"})
    return payloads.version(remote.register(project=project, actor=builder, **described))


@route("GET", tag="Versions")
def list_versions(request: Request) -> Versions:
    """Your versions, oldest first."""
    return Versions(versions=[payloads.version(one) for one in versions_of(user_of(request))])


@route("POST", tag="Work")
def lease(request: Request, digest: str, body: Leasing) -> Assignments:
    """Take up to `count` assignments. An empty list means that none is waiting just now."""
    version = access_version(user_of(request), digest)
    leased = remote.lease(version, body.count)
    return Assignments(assignments=[payloads.assignment(request, one, version) for one in leased])


@route("POST", tag="Work")
def heartbeat(request: Request, digest: str, body: Heartbeat) -> Assignments:
    """Renew leases. Returns those that still want an answer, with fresh links."""
    version = access_version(user_of(request), digest)
    held = remote.renew(version, body.assignments)
    return Assignments(assignments=[payloads.assignment(request, one, version) for one in held])


@route("POST", tag="Work")
def submit(request: Request, id: UUID, body: Submission) -> Receipt:
    """Answer an assignment, or report that your evaluator failed on it. Safe to send again."""
    assignment = access_assignment(user_of(request), id)
    if body.answer and (
        faults := faults_in(body.answer, assignment.episode, assignment.rubric.definition)
    ):
        raise Invalid((f"answer.{field}", why) for field, why in faults)
    said = body.answer or str(body.error)
    remote.submit(assignment, said, version=body.version, cost_usd=body.cost_usd)
    return Receipt(id=id)


urlpatterns = [
    path("versions", list_versions, name="api-versions"),
    path("versions/register", register_version, name="api-register"),
    path("versions/<slug:digest>/lease", lease, name="api-lease"),
    path("versions/<slug:digest>/heartbeat", heartbeat, name="api-heartbeat"),
    path("assignments/<uuid:id>/submit", submit, name="api-submit"),
]
