"""The audits page, and the pages under it."""

from dataclasses import astuple
from typing import Any
from uuid import UUID

from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from audits.models import Audit, Evidence
from audits.queries import gate_misses_by_batch, misses_of
from batches.access import customers_batch, customers_project
from batches.facts import Facts
from batches.models import IntakeSummary
from batches.queries import batches_of
from batches.totals import Totals
from contests.models import Panel
from contests.statistics.consensus import KEEP
from contests.statistics.pools import GOLD_KEEPS
from exports.files import text_response
from jobs.reading_once import reading_once
from reviews.queries import settled_reviews
from rubrics.queries import rubric_in_use
from web.audits.alarms import alarms_of, explain, headline, recalled_by, recalled_csv
from web.audits.misses import compare_miss
from web.audits.panels import report_on, serving_first
from web.contests.access import customers_round
from web.gold.comparisons import compare_reviews
from web.tabs import page_of, render_tab

ROWS, PANELS, CLIPS = 50, 3, 10


@reading_once()
def overview(request: HttpRequest, project_id: UUID) -> HttpResponse:
    project = customers_project(request, project_id)
    page = page_of(request, serving_first(project), PANELS)
    batches, in_use = batches_of(project), rubric_in_use(project)
    at_gates = gate_misses_by_batch(batches)
    context = {
        "page": page,
        "reports": [report_on(panel) for panel in page],
        "alarms": [(one, headline(one)) for one in alarms_of(project)],
        "batches": [(one, *astuple(at_gates[one.pk])) for one in batches.filter(pk__in=at_gates)],
        "settings": in_use.definition.audits if in_use else None,
    }
    return render_tab(request, project, "web/audits/overview.html", context)


def misses(request: HttpRequest, project_id: UUID, contest_id: UUID) -> HttpResponse:
    """Of one class, by the seat whose version `of` names, or else by the whole panel."""
    contest = customers_round(request, project_id, contest_id)
    project, panel = contest.rubric.project, get_object_or_404(Panel, round=contest)
    seats = {seat.version.digest: seat for seat in panel.seats.select_related("version")}
    named, stratum = request.GET.get("of", ""), request.GET.get("class")
    if (named and named not in seats) or stratum not in (*contest.classes, GOLD_KEEPS):
        raise Http404
    whose: dict[str, Any] = {"seat": seats.get(named), "stratum": stratum}
    if (source := request.GET.get("source")) in Evidence.Source.values:
        whose["source"] = source
    shown = misses_of(project).filter(panel=panel, **whose)
    page = page_of(request, shown, ROWS)
    withheld = panel.evidence.filter(missed=True, **whose).count() - page.paginator.count
    context = {"page": page, "withheld": withheld, "drops": stratum == GOLD_KEEPS, **whose}
    return render_tab(request, project, "web/audits/misses.html", context)


def miss(request: HttpRequest, project_id: UUID, evidence_id: int) -> HttpResponse:
    project = customers_project(request, project_id)
    found = get_object_or_404(misses_of(project), pk=evidence_id)
    return render_tab(
        request, project, "web/audits/miss.html", {"miss": found, "comparison": compare_miss(found)}
    )


def gates(request: HttpRequest, project_id: UUID, batch_id: UUID) -> HttpResponse:
    batch = customers_batch(request, project_id, batch_id)
    overturned = Audit.objects.filter(failed_gates=True, verdict=KEEP)
    wrong = batch.intakes.filter(pk__in=overturned.values("intake"))
    reviews = settled_reviews(batch.rubric).filter(outcome__in=wrong.values("decision__judgment"))
    ids = reviews.order_by("-pk").values_list("pk", flat=True)
    page = page_of(request, ids, CLIPS)
    compared = compare_reviews([*page], batch.rubric)
    shown = wrong.filter(episode__in=[one.footage.episode for one in compared])
    intakes = shown.select_related("episode").prefetch_related("rubric")
    failed = {intake.episode_id: Facts(intake).gates.failed for intake in intakes}
    rows = [(one, failed[one.footage.episode.pk]) for one in compared]
    context = {"batch": batch, "page": page, "rows": rows}
    return render_tab(request, batch.rubric.project, "web/audits/gates.html", context)


def alarm(request: HttpRequest, project_id: UUID, alarm_id: UUID) -> HttpResponse:
    project = customers_project(request, project_id)
    found = get_object_or_404(alarms_of(project), public_id=alarm_id)
    context = {
        "alarm": found,
        "headline": headline(found),
        "sentences": explain(found),
        "verdicts": Totals.of(IntakeSummary.objects.filter(intake__alarms=found)).verdicts,
        "page": page_of(request, recalled_by(found), ROWS),
    }
    return render_tab(request, project, "web/audits/alarm.html", context)


def recalled(request: HttpRequest, project_id: UUID, alarm_id: UUID) -> FileResponse:
    found = get_object_or_404(alarms_of(customers_project(request, project_id)), public_id=alarm_id)
    return text_response("".join(recalled_csv(found)), "recalled.csv")
