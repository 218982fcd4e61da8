import json
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import urlencode
from pydantic import ValidationError

from batches.advice import ADVISED
from batches.models import Intake, IntakeSummary
from batches.queries import batches_of
from batches.readers import Reader
from batches.rulings import rulable
from exports.files import bundle_response
from jobs.reading_once import reading_once
from web.episodes.detail import detail_of
from web.episodes.filters import Filter, ids_between, neighbours
from web.episodes.passes import submitted_passes
from web.episodes.rows import count_verdicts, rows_of
from web.episodes.selects import label_of, selects_for
from web.player import failure_marks, player_for
from web.tabs import page_of, render_tab

PER_PAGE = 40


def filter_in(request: HttpRequest) -> Filter:
    given = {name: value for name in Filter.model_fields if (value := request.GET.get(name))}
    return Filter.model_validate(given)


def refuse_filter(request: HttpRequest, project_id: UUID, error: ValidationError) -> HttpResponse:
    for fault in error.errors():
        messages.error(request, f"Cannot filter by {fault['loc'][0]}. {fault['msg']}.")
    return redirect("episodes", project_id)


@reading_once()
def grid(request: HttpRequest, project_id: UUID) -> HttpResponse:
    reader = Reader.of(request, project_id)
    try:
        wanted = filter_in(request)
    except ValidationError as error:
        return refuse_filter(request, project_id, error)
    counts = count_verdicts(reader, wanted)
    page = page_of(request, range(sum(counts.values())), PER_PAGE)
    start = (page.number - 1) * PER_PAGE
    ids = ids_between(reader, wanted, start, start + PER_PAGE, counts)
    selects = selects_for(reader.project, wanted)
    shown = {one.name: one.options[one.chosen] for one in selects if one.chosen}
    context = {
        "page": page,
        "rows": rows_of(reader, ids),
        "counts": counts,
        "wanted": wanted,
        "selects": selects,
        "chips": [
            (label_of(name), shown.get(name, value), _without(name, wanted))
            for name, value in wanted.given.items()
        ],
        "batch": wanted.batch and batches_of(reader.project).filter(public_id=wanted.batch).first(),
    }
    return render_tab(request, reader.project, "web/episodes/grid.html", context)


def episode(request: HttpRequest, project_id: UUID, digest: str) -> HttpResponse:
    return render_episode(request, Reader.of(request, project_id), digest)


def render_episode(
    request: HttpRequest, reader: Reader, digest: str, refused: dict[str, Any] | None = None
) -> HttpResponse:
    summary, project = reader.summary_of(digest), reader.project
    try:
        previous, following = neighbours(reader, filter_in(request), summary)
    except ValidationError as error:
        return refuse_filter(request, project.public_id, error)
    intake, detail = summary.intake, detail_of(reader, summary)
    marks = failure_marks(detail.failures)
    record = intake.decision.record if intake.decision and reader.sees_judgments(summary) else None
    kin = project.episodes.filter(digest__in=[detail.original, *detail.reworks]).exclude(
        intakes=None
    )
    context = {
        "summary": summary,
        "detail": detail,
        "row": detail.episode,
        "instruction": intake.episode.description.get("instruction"),
        "player": summary.badness is not None and player_for(intake.episode, intake.rubric, marks),
        "marks": marks,
        "metadata": detail.metadata.items(),
        "blind": reader.is_blind_to(summary),
        "record": record,
        "statement": record and json.dumps(record.statement, indent=1, ensure_ascii=False),
        "kin": kin.order_by("pk").values("name", "digest"),
        "passes": len(submitted_passes(intake.episode)),
        "advised": intake.episode.assignments.filter(then=ADVISED).exists(),
        "rulable": rulable(Intake.objects.filter(pk=summary.pk), project, reader.user).exists(),
        "ruled": detail.episode.decided_by == IntakeSummary.CUSTOMER,
        "reasons": intake.rubric.definition.reasons,
        "previous": previous,
        "next": following,
        **(refused or {}),
    }
    return render_tab(
        request, project, "web/episodes/episode.html", context, 400 if refused else 200
    )


def bundle(request: HttpRequest, project_id: UUID, digest: str) -> FileResponse:
    reader = Reader.of(request, project_id)
    summary = reader.summary_of(digest)
    if not reader.sees_judgments(summary):
        raise Http404
    return bundle_response(Intake.objects.filter(pk=summary.pk), reader.project)


def _without(removed: str, wanted: Filter) -> str:
    return urlencode({name: value for name, value in wanted.given.items() if name != removed})
