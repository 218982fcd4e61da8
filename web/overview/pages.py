"""The overview tab: how a project stands, why its episodes fail, and what its own labels say."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from accounts.queries import user_of
from batches.models import Batch
from batches.queries import batches_of
from batches.readers import Reader
from batches.rework.versions import won_back
from batches.silence import silences
from batches.totals import Totals
from contests.queries import has_round
from evaluators.ledger import spent
from exports.wording import about_batches
from jobs.actions import retry_failed
from jobs.reading_once import reading_once
from rubrics.fields import titled
from web.checks.report import habits_in
from web.episodes.filters import Filter, matching
from web.overview.causes import BASES, DIMENSIONS, Causes
from web.overview.claims import disagreements, sides_of
from web.overview.losses import ORIGINS, Losses, time_won_back
from web.overview.pace import pace_of
from web.overview.safety import safety_of
from web.overview.scope import Scope
from web.overview.steps import Situation
from web.release.proofs import Proofs, batches_stopped_early
from web.tabs import page_of, render_tab

BATCHES = 5
GROUPS, LOSING_GROUPS = 25, 50
OFFERED_BATCHES = 100
REASONS_AT_HOME = 3
STAND_OUTS, STAND_OUTS_AT_HOME = 20, 3


@reading_once()
def project_page(request: HttpRequest, project_id: UUID) -> HttpResponse:
    scope = Scope.of(request, project_id)
    totals = Totals.of(scope.rows_with())
    hidden = scope.reader.hidden if scope.reader else None
    redone = Totals.of_redone(scope.project, scope.summaries, hidden)
    now = Situation(scope, totals, user_of(request))
    left = now.running.pending.episodes
    page = page_of(request, scope.batches, BATCHES)
    weaker = batches_stopped_early(scope.project)
    seen, proofs = totals.hiding(scope.hidden), now.proofs.hiding(scope.hidden)
    context = {
        "step": now.next_step(),
        "habits": [habit for habit in habits_in(scope) if not habit.accepted],
        "totals": seen,
        "proofs": proofs,
        "exportable": now.exportable,
        "pulse": "quick" if now.is_moving else "slow",
        "stopped_early": bool(weaker & totals.batches),
        "funnel": seen.without(redone).funnel,
        "redone": redone,
        "safety": safety_of(scope, now.live),
        "left": left,
        "queued": now.queued,
        "pace": pace_of(scope, totals, left=left, queued=now.queued),
        "page": page,
        "batches": _cards(now, list(page), weaker, seen, proofs),
    }
    return render_view(request, scope, "web/project.html", context)


def causes(request: HttpRequest, project_id: UUID) -> HttpResponse:
    scope = Scope.of(request, project_id)
    found = Causes(scope)
    basis = asked if (asked := request.GET.get("basis", "")) in BASES else _usual_basis(found)
    telling = [one.share.dimension for one in found.stand_outs if one.share.basis == basis]
    if (by := request.GET.get("by", "")) not in DIMENSIONS:
        by = [*telling, *found.comparable, "session"][0]
    page = page_of(request, found.ranked(by, basis), GROUPS)
    context = {
        "found": found,
        "stand_outs": found.stand_outs[:STAND_OUTS],
        "dimensions": DIMENSIONS,
        "bases": BASES,
        "by": by,
        "basis": basis,
        "measured": found.episodes("flagged"),
        "counted": found.episodes(basis),
        "reasons": _reasons(found, basis),
        "unnamed": by not in found.comparable,
        "rows": found.rows(by, basis, list(page)),
        "page": page,
    }
    return render_view(request, scope, "web/overview/causes.html", context)


def losses(request: HttpRequest, project_id: UUID) -> HttpResponse:
    scope = Scope.of(request, project_id)
    reader, batch = Reader(scope.project, user_of(request)), scope.batch and scope.batch.public_id
    decided = matching(reader, Filter(batch=batch, counted="decided"))
    found = Losses(scope, (one.definition for one in scope.project.rubrics.all()))
    origins = [(origin, label, found.by(origin)) for origin, label in ORIGINS.items()]
    context = {
        "whole": found.whole,
        "stages": found.stages,
        "by_stage": found.by_stage(),
        "origins": [(*named, rows[:LOSING_GROUPS], len(rows)) for *named, rows in origins],
        "won_back": time_won_back(decided.filter(won_back(scope.project))),
    }
    return render_view(request, scope, "web/overview/losses.html", context)


def stand_outs(request: HttpRequest, project_id: UUID) -> HttpResponse:
    """Fetched by the status page, which then need not wait for it."""
    scope = Scope.of(request, project_id)
    found = Causes(scope)
    basis = _usual_basis(found)
    context = {
        "project": scope.project,
        "scope": scope,
        "basis": basis,
        "reasons": _reasons(found, basis)[:REASONS_AT_HOME],
        "stand_outs": found.stand_outs[:STAND_OUTS_AT_HOME],
    }
    return render(request, "web/overview/_reasons.html", context)


def _usual_basis(found: Causes) -> str:
    return "reason" if found.reasons("reason") else "flagged"


def spend(request: HttpRequest, project_id: UUID) -> HttpResponse:
    """Fetched by the status page too, since it adds up every call."""
    scope = Scope.of(request, project_id)
    context = {"scope": scope, "spend": spent(scope.project)}
    return render(request, "web/overview/_spend.html", context)


def _reasons(found: Causes, basis: str) -> list[tuple[dict[str, str], str, int]]:
    return [({basis: one}, titled(one), n) for one, n in found.reasons(basis).items()]


def claims(request: HttpRequest, project_id: UUID) -> HttpResponse:
    scope = Scope.of(request, project_id)
    sides = sides_of(scope.rows_with(), scope.hidden)
    context = {"sides": sides, "lists": disagreements(scope, *sides) if sides else []}
    return render_view(request, scope, "web/overview/claims.html", context)


@require_POST
def retry(request: HttpRequest, project_id: UUID) -> HttpResponse:
    retry_failed(project=Scope.of(request, project_id).project.pk)
    messages.success(request, "Keepset is trying the stopped work again.")
    return redirect("project", project_id)


def _cards(
    now: Situation, batches: list[Batch], weaker: set[int], totals: Totals, proofs: Proofs
) -> list[dict[str, object]]:
    silent = list(silences(now.scope.batches.filter(pk__in=[batch.pk for batch in batches])))
    sentences = _about_panels(now, batches)
    return [
        {
            "batch": batch,
            "only": {"batch": batch.public_id},
            "totals": totals.where(batch=batch.pk),
            "proofs": proofs.in_batch(batch.pk),
            "stopped_early": batch.pk in weaker,
            "silences": [silence for silence in silent if silence.batch == batch],
            "sentences": sentences.get(batch, []),
        }
        for batch in batches
    ]


def _about_panels(now: Situation, batches: list[Batch]) -> dict[Batch, list[str]]:
    """Nothing for a finished batch with no round of its own: today's panel may not have seen it."""
    unfinished = now.totals.pending.batches
    return about_batches(
        [one for one in batches if one.pk in unfinished or has_round(one.rubric, one.population)]
    )


def render_view(
    request: HttpRequest, scope: Scope, template: str, context: dict[str, Any]
) -> HttpResponse:
    offered = list(batches_of(scope.project)[:OFFERED_BATCHES])
    if scope.batch and scope.batch not in offered:
        offered.append(scope.batch)
    frame = {"scope": scope, "offered": offered}
    return render_tab(request, scope.project, template, frame | context)


urlpatterns = [
    path("projects/<uuid:project_id>/reasons/", causes, name="causes"),
    path("projects/<uuid:project_id>/reasons/stand-outs", stand_outs, name="stand-outs"),
    path("projects/<uuid:project_id>/spend", spend, name="spend"),
    path("projects/<uuid:project_id>/losses/", losses, name="losses"),
    path("projects/<uuid:project_id>/labels/", claims, name="claims"),
    path("projects/<uuid:project_id>/retry", retry, name="retry"),
]
