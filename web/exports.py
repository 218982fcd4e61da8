"""The Export page."""

from typing import Any, get_args
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import include, path
from django.views.decorators.http import require_POST, require_safe
from pydantic import ValidationError

from accounts.models import Project
from batches.access import customers_project
from batches.models import UNPROVED
from batches.queries import batches_of
from batches.stored_totals import grouped, rows_with
from exports.files import file_response, zip_response
from exports.folders import ZipFormat
from exports.proof import releases_holding
from exports.selection import Filters, select, vocabulary
from exports.staleness import no_longer_kept
from exports.tasks import delete_export, start_export
from inputs.errors import BadInput
from jobs.reading_once import reading_once
from web.tabs import page_of, render_tab

LISTS = ("tags", "without_tags", "without_reasons")
FORMATS: dict[str, ZipFormat] = {format: format for format in get_args(ZipFormat)}
PER_PAGE = 10


@require_safe
def overview(request: HttpRequest, project_id: UUID) -> HttpResponse:
    return _page(request, customers_project(request, project_id), request.GET)


@require_safe
def count(request: HttpRequest, project_id: UUID) -> HttpResponse:
    context = _selected(customers_project(request, project_id), request.GET)
    return render(request, "web/exports/_selected.html", context)


@require_safe
def progress(request: HttpRequest, project_id: UUID) -> HttpResponse:
    context = _exports(request, customers_project(request, project_id))
    return render(request, "web/exports/_exports.html", context)


@require_POST
def start(request: HttpRequest, project_id: UUID) -> HttpResponse:
    project = customers_project(request, project_id)
    try:
        start_export(project, _filters(request.POST), FORMATS.get(request.POST.get("format", "")))
    except BadInput as error:
        return _page(request, project, request.POST, str(error))
    return redirect("exports", project_id)


@require_POST
def delete(request: HttpRequest, project_id: UUID, export_id: UUID) -> HttpResponse:
    delete_export(
        get_object_or_404(customers_project(request, project_id).exports, public_id=export_id)
    )
    messages.success(request, "The export is deleted.")
    return redirect("exports", project_id)


@require_safe
def dataset(request: HttpRequest, project_id: UUID, export_id: UUID) -> HttpResponseBase:
    exports = customers_project(request, project_id).exports
    return zip_response(request, get_object_or_404(exports, public_id=export_id))


def file(request: HttpRequest, project_id: UUID, name: str) -> HttpResponseBase:
    project, given = customers_project(request, project_id), request.POST or request.GET
    try:
        return file_response(project, name, _filters(given))
    except BadInput as error:
        return _page(request, project, given, str(error))


def _filters(given: QueryDict) -> Filters:
    named = [name for name in Filters.model_fields if given.get(name)]
    try:
        return Filters.model_validate(
            {name: given.getlist(name) if name in LISTS else given[name] for name in named}
        )
    except ValidationError as error:
        problem = error.errors()[0]
        raise BadInput(f"{problem['loc'][0]}: {problem['msg']}.") from error


@reading_once()
def _selected(project: Project, given: QueryDict) -> dict[str, Any]:
    try:
        filters = _filters(given)
        selection = select(project, filters, given.get("format"))
    except BadInput as error:
        return {"project": project, "filters": Filters(), "problem": str(error)}
    releases = releases_holding(project, selection.condition)
    return {"project": project, "filters": filters, "selection": selection, "releases": releases}


def _exports(request: HttpRequest, project: Project) -> dict[str, Any]:
    page = page_of(request, project.exports.order_by("-pk"), PER_PAGE)
    lost = no_longer_kept(project, page)
    return {
        "project": project,
        "page": page,
        "exports": [(one, lost[one.pk]) for one in page],
        "busy": any(one.is_unfinished for one in page),
    }


def _page(
    request: HttpRequest, project: Project, given: QueryDict, error: str = ""
) -> HttpResponse:
    batches = list(batches_of(project))
    shown = Paginator(batches, PER_PAGE).get_page(request.GET.get("batches"))
    lacking = rows_with(project).filter(UNPROVED, batch__in=list(shown))
    unproved = dict(grouped(lacking, "batch"))
    tags, reasons = vocabulary(project)
    context = {
        "batches": batches,
        "shown": shown,
        "unproved": [(batch, unproved.get(batch.pk, 0)) for batch in shown],
        "tags": tags,
        "reasons": reasons,
        "format": given.get("format"),
        "error": error,
        **_selected(project, given),
        **_exports(request, project),
    }
    return render_tab(request, project, "web/exports/overview.html", context, 400 if error else 200)


of_exports = [
    path("", overview, name="exports"),
    path("count", count, name="export-count"),
    path("progress", progress, name="export-progress"),
    path("start", start, name="export-start"),
    path("files/<str:name>", file, name="export-file"),
    path("<uuid:export_id>/dataset.zip", dataset, name="export-zip"),
    path("<uuid:export_id>/delete", delete, name="export-delete"),
]
urlpatterns = [path("projects/<uuid:project_id>/exports/", include(of_exports))]
