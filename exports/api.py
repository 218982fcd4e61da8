"""Taking decisions, proof and datasets away by API."""

from collections.abc import Callable
from datetime import datetime
from typing import Any
from uuid import UUID

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import path, reverse
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel, Field, ValidationError
from rest_framework.decorators import api_view
from rest_framework.request import Request

from accounts.models import Role
from accounts.queries import projects_of, user_of
from accounts.rest import Errors, Invalid, route
from batches.access import customers_project
from exports import tasks
from exports.files import file_response, zip_response
from exports.folders import ZipFormat
from exports.models import Export
from exports.proof import about_proof, about_unproved, releases_holding
from exports.selection import Filters, select
from exports.staleness import no_longer_kept
from jobs.reading_once import reading_once

TAG = "Exports"
MOST_LISTED = 100


class ExportOrder(BaseModel, extra="forbid"):
    format: ZipFormat | None = Field(None, description="By default, it follows the source.")
    filters: Filters = Filters()


class ExportSelection(BaseModel):
    episodes: int
    undecided: int
    unproved: int = Field(description="A panel's unproved Keeps that would go in.")
    unproved_left_out: int
    notes: list[str]


class ExportStatus(BaseModel):
    id: UUID
    state: Export.State
    step: str
    format: str | None
    filters: Filters
    episodes: int
    size: int | None = Field(description="Of the zip, in bytes.")
    notes: list[str]
    error: str | None
    download: str | None
    stale: bool = Field(description="The zip holds episodes that are no longer kept.")
    no_longer_kept: int
    created_at: datetime


class ExportList(BaseModel):
    exports: list[ExportStatus]


class ExportDeleted(BaseModel):
    id: UUID


def download(view: Callable[..., HttpResponseBase]) -> Any:
    responses = {(200, "application/octet-stream"): bytes, "4XX": Errors}
    described = extend_schema(operation_id=view.__name__, tags=[TAG], responses=responses)
    return described(api_view(["GET"])(view))


@download
def get_project_file(request: Request, project_id: UUID, name: str) -> HttpResponseBase:
    """decisions.csv, decisions.jsonl, bundle.zip, public.pem, report.html or episodes.json."""
    project = customers_project(request, project_id)
    try:
        filters = Filters.model_validate(request.query_params.dict())
    except ValidationError as error:
        raise Invalid((str(one["loc"][0]), one["msg"]) for one in error.errors()) from None
    return file_response(project, name, filters)


@route("GET", tag=TAG)
@reading_once()
def get_selection(request: Request, project_id: UUID, query: Filters) -> ExportSelection:
    """How many episodes an export with these filters would hold."""
    project = customers_project(request, project_id)
    found = select(project, query)
    releases = releases_holding(project, found.condition)
    proof = [*about_unproved(found.unproved), *about_proof(found.summaries, releases)]
    return ExportSelection(
        episodes=found.count,
        undecided=found.undecided,
        unproved=found.unproved,
        unproved_left_out=found.unproved_left_out,
        notes=[*found.describe(), *proof, *found.remedy()],
    )


@route("POST", tag=TAG)
def start_export(request: Request, project_id: UUID, body: ExportOrder) -> ExportStatus:
    """Start making a dataset of the kept episodes, or with `parquet` a table of them all."""
    return _status(
        tasks.start_export(customers_project(request, project_id), body.filters, body.format)
    )


@route("GET", tag=TAG)
def list_exports(request: Request, project_id: UUID) -> ExportList:
    """The latest 100 exports, newest first."""
    project = customers_project(request, project_id)
    exports = list(project.exports.order_by("-pk")[:MOST_LISTED])
    lost = no_longer_kept(project, exports)
    return ExportList(exports=[_status(export, lost[export.pk]) for export in exports])


@route("GET", tag=TAG)
def get_export(request: Request, export_id: UUID) -> ExportStatus:
    """How far an export has come."""
    export = _export(request, export_id)
    return _status(export, no_longer_kept(export.project, [export])[export.pk])


@download
def get_export_zip(request: Request, export_id: UUID) -> HttpResponseBase:
    """The dataset, with HTTP Range."""
    return zip_response(request, _export(request, export_id))


@route("POST", tag=TAG)
def delete_export(request: Request, export_id: UUID) -> ExportDeleted:
    """Delete an export's zip, or stop making it."""
    tasks.delete_export(_export(request, export_id))
    return ExportDeleted(id=export_id)


def _export(request: Request, export_id: UUID) -> Export:
    theirs = projects_of(user_of(request), Role.CUSTOMER)
    return get_object_or_404(Export, project__in=theirs, public_id=export_id)


def _status(export: Export, lost: int = 0) -> ExportStatus:
    ready = export.state == Export.State.READY
    return ExportStatus(
        id=export.public_id,
        state=Export.State(export.state),
        step=export.step,
        format=export.format or None,
        filters=Filters.model_validate(export.filters),
        episodes=export.episodes,
        size=export.size,
        notes=export.notes,
        error=export.error or None,
        download=reverse("api-export-zip", args=[export.public_id]) if ready else None,
        stale=bool(lost),
        no_longer_kept=lost,
        created_at=export.created_at,
    )


urlpatterns = [
    path("projects/<uuid:project_id>/files/<str:name>", get_project_file, name="api-project-file"),
    path("projects/<uuid:project_id>/selection", get_selection, name="api-selection"),
    path("projects/<uuid:project_id>/exports", list_exports, name="api-exports"),
    path("projects/<uuid:project_id>/exports/start", start_export, name="api-export-start"),
    path("exports/<uuid:export_id>", get_export, name="api-export"),
    path("exports/<uuid:export_id>/dataset.zip", get_export_zip, name="api-export-zip"),
    path("exports/<uuid:export_id>/delete", delete_export, name="api-export-delete"),
]
