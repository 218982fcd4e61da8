"""Beginning, following and stopping a release by API."""

from datetime import datetime
from math import log
from typing import Literal
from uuid import UUID

from django.shortcuts import get_object_or_404
from django.urls import path
from pydantic import BaseModel, Field
from rest_framework.request import Request

from accounts.models import Project
from accounts.queries import user_of
from accounts.rest import route
from audits.models import Release
from audits.release import actions
from audits.release.status import (
    Outlook,
    is_weaker,
    labels_later,
    labels_owed,
    outlooks,
    releases_of,
    statement_of,
)
from batches.access import customers_project
from records.release_bound import Stream

TAG = "Batches"
MOST_LISTED = 100


class StreamStatus(BaseModel):
    kind: Literal["failure", "good", "kept"]
    name: str = Field(description="The class, in a stream of failures.")
    ceiling: float
    log_evidence: float
    log_needed: float = Field(description="The evidence at which it passes.")
    passes: bool


class ReleaseStatus(BaseModel):
    id: UUID
    state: Literal["under_way", "stopping", "signed"]
    episodes: int
    rubric_version: int
    labels_owed: int = Field(description="Its episodes that wait for people's word now.")
    labels_expected: int = Field(description="An estimate of all still to come, with those owed.")
    streams: list[StreamStatus] = Field(description="At the last finished level, if there is one.")
    statement: str | None = Field(description="What was signed, and may be told to a buyer.")
    weaker: bool = Field(description="It was signed before its ceilings were proved.")
    record: int | None = Field(description="The index of its record in the log.")
    created_at: datetime


class ReleaseOutlook(BaseModel):
    batches: list[UUID]
    episodes: int
    unproved_keeps: int
    unproved_drops: int
    labels_owed: int
    labels_expected: int = Field(description="An estimate of all that it takes, with those owed.")
    obstacle: str | None = Field(description="Why it cannot begin.")


class Releases(BaseModel):
    releases: list[ReleaseStatus]


class ReleaseList(Releases):
    outlook: list[ReleaseOutlook] = Field(description="The releases that could still begin.")


@route("GET", tag=TAG)
def list_releases(request: Request, project_id: UUID) -> ReleaseList:
    """The latest 100 releases, newest first, and what the next would take."""
    project = customers_project(request, project_id)
    return ReleaseList(
        releases=[_status(one) for one in releases_of(project)[:MOST_LISTED]],
        outlook=[_outlook(one) for one in outlooks(project)],
    )


@route("POST", tag=TAG)
def begin_releases(request: Request, project_id: UUID) -> Releases:
    """Begin the releases that unproved decisions call for, unless some are under way."""
    begun = actions.begin(customers_project(request, project_id), actor=user_of(request))
    return Releases(releases=[_status(one) for one in begun])


@route("GET", tag=TAG)
def get_release(request: Request, project_id: UUID, release_id: UUID) -> ReleaseStatus:
    """How far a release has come, or what it signed."""
    return _status(_access(customers_project(request, project_id), release_id))


@route("POST", tag=TAG)
def stop_release(request: Request, project_id: UUID, release_id: UUID) -> ReleaseStatus:
    """Sign the weaker statement that its last finished level proves, or else its first will."""
    project = customers_project(request, project_id)
    actions.stop(_access(project, release_id), actor=user_of(request))
    return _status(_access(project, release_id))


def _access(project: Project, release_id: UUID) -> Release:
    return get_object_or_404(releases_of(project), public_id=release_id)


def _status(release: Release) -> ReleaseStatus:
    record, reading, owed = release.delivery.record, release.last_reading, labels_owed(release)
    return ReleaseStatus(
        id=release.public_id,
        state="signed" if record else "stopping" if release.stopped_by_id else "under_way",
        episodes=release.delivery.size,
        rubric_version=release.rubric.number,
        labels_owed=owed,
        labels_expected=owed + labels_later(release),
        streams=[_stream(one, reading.level) for one in reading.streams] if reading else [],
        statement=statement_of(release) or None,
        weaker=is_weaker(release),
        record=record.index if record else None,
        created_at=release.created_at,
    )


def _stream(stream: Stream, level: float) -> StreamStatus:
    return StreamStatus(
        kind=stream.kind,
        name=stream.name,
        ceiling=stream.ceiling,
        log_evidence=stream.log_evidence(level),
        log_needed=-log(stream.risk),
        passes=stream.passes(level),
    )


def _outlook(outlook: Outlook) -> ReleaseOutlook:
    return ReleaseOutlook(
        batches=[batch.public_id for batch in outlook.batches],
        episodes=outlook.episodes,
        unproved_keeps=outlook.unproved.kept,
        unproved_drops=outlook.unproved.dropped,
        labels_owed=outlook.owed,
        labels_expected=outlook.owed + outlook.further_labels,
        obstacle=outlook.obstacle or None,
    )


ALL = "projects/<uuid:project_id>/releases"
urlpatterns = [
    path(ALL, list_releases, name="api-releases"),
    path(f"{ALL}/begin", begin_releases, name="api-release-begin"),
    path(f"{ALL}/<uuid:release_id>", get_release, name="api-release"),
    path(f"{ALL}/<uuid:release_id>/stop", stop_release, name="api-release-stop"),
]
