"""The release page, and the pages under it."""

from uuid import UUID

from django.http import FileResponse, Http404, HttpRequest, HttpResponse, JsonResponse

from accounts.models import Project
from accounts.queries import user_of
from audits.models import Release
from audits.release.estimates import Estimate, ask_for_estimate
from audits.release.status import under_way
from batches.access import customers_project
from batches.panels.shortlist import shortlist_of
from batches.queries import batches_of
from batches.readers import Reader
from batches.stored_totals import rows_with
from batches.totals import Totals
from contests.models import Round
from contests.queries import current_panel, last_panel, why_void
from exports.files import bundle_response
from rubrics.models import RubricVersion
from rubrics.queries import rubric_in_use
from web.overview.scope import Scope
from web.release.panels import describe
from web.release.proofs import Proofs, signed_releases
from web.release.reports import Report, customers_release
from web.release.spared import columns_of, seconds_per_label
from web.release.waiting import Wait
from web.tabs import page_of, render_tab

BATCHES, ROWS = 30, 10


def overview(request: HttpRequest, project_id: UUID) -> HttpResponse:
    project = customers_project(request, project_id)
    stored, rubric = rows_with(project), rubric_in_use(project)
    totals = Totals.of(stored)
    if rubric is None or not totals.episodes:
        return render_tab(request, project, "web/release/nothing.html", {})
    going = [Report(release) for release in under_way(project)]
    estimate = Estimate([]) if going else ask_for_estimate(project)
    ahead = estimate.outlooks
    latest = signed_releases(project).first()
    page = page_of(request, signed_releases(project)[1:], ROWS)
    batches = batches_of(project).filter(pk__in=totals.batches)[:BATCHES]
    hidden = Scope(project, reader=Reader(project, user_of(request))).hidden
    context = {
        **_about_the_panel(project, rubric),
        "totals": totals,
        "proofs": Proofs.of(stored).hiding(hidden),
        "seconds": seconds_per_label(project),
        "columns": columns_of(list(batches)[::-1], totals.hiding(hidden)),
        "going": going,
        "estimate": estimate,
        "outlooks": ahead,
        "expected": sum(one.owed + one.further_labels for one in ahead),
        "can_begin": not any(one.obstacle for one in ahead),
        "latest": latest and Report(latest),
        "page": page,
        "earlier": [Report(release) for release in page],
    }
    return render_tab(request, project, "web/release/overview.html", context)


def detail(request: HttpRequest, project_id: UUID, release_id: UUID) -> HttpResponse:
    release = customers_release(request, project_id, release_id)
    project = release.delivery.project
    context = {"report": Report(release), "seconds": seconds_per_label(project)}
    return render_tab(request, project, "web/release/release.html", context)


def record(request: HttpRequest, project_id: UUID, release_id: UUID) -> JsonResponse:
    signed = _signed(request, project_id, release_id).delivery.record
    assert signed is not None
    return JsonResponse(signed.statement, json_dumps_params={"indent": 1})


def bundle(request: HttpRequest, project_id: UUID, release_id: UUID) -> FileResponse:
    delivery = _signed(request, project_id, release_id).delivery
    return bundle_response(delivery.intakes.all(), delivery.project)


def _signed(request: HttpRequest, project_id: UUID, release_id: UUID) -> Release:
    release = customers_release(request, project_id, release_id)
    if release.delivery.record_id is None:
        raise Http404
    return release


def _about_the_panel(project: Project, rubric: RubricVersion) -> dict[str, object]:
    """The panel that a new batch would get, or else what one waits for."""
    serving, last = current_panel(rubric), last_panel(rubric)
    contests = Round.objects.filter(rubric__project=project, record=None).exclude(name="")
    return {
        "seated": serving and describe(serving),
        "ended": why_void(last) if last and not serving else "",
        "wait": Wait(rubric),
        "unfitted": shortlist_of(project).unfitted,
        "open_contest": contests.first(),
    }
