"""The advice page, and the pages under it."""

import io
from collections.abc import Callable
from functools import wraps
from typing import Any
from uuid import UUID

from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.csrf import ensure_csrf_cookie

from batches.access import customers_project
from batches.advice import Ranking
from batches.states import SHELVED
from checks.models import Measured
from evaluators.models import Annotated
from exports import advice_files
from exports.files import text_response
from web.advice import marks
from web.advice.access import Advised, access_advised, agree, read_if_agreed
from web.advice.captions import against_experts, defects_on, worst_captioned
from web.advice.editor import editor_for
from web.advice.progress import advised_batches, progress_in, progress_of
from web.advice.proposals import proposals_in, with_experts
from web.player import failure_marks, player_for
from web.tabs import page_of, render_tab

ROWS, BATCHES = 50, 20
GROUPS = {
    "reject": "Would reject",
    "rework": "Would rework",
    "keep": "Would keep",
    "abstain": "Abstained",
    "error": "Errors",
}
View = Callable[..., HttpResponseBase]


def once_agreed(view: View) -> View:
    """Give the view its advice. Until the reader agrees to see any, ask them instead."""

    @wraps(view)
    def asking(
        request: HttpRequest, project_id: UUID, batch_id: UUID, adviser: str, **names: str
    ) -> HttpResponseBase:
        advised = access_advised(request, project_id, batch_id, adviser)
        if request.method == "POST":
            agree(request, advised)
            return redirect(request.get_full_path())
        if (advice := read_if_agreed(request, advised)) is None:
            return _render(request, advised, "blind", {"progress": progress_of(advised)})
        return view(request, advised, advice, **names)

    return asking


def overview(request: HttpRequest, project_id: UUID) -> HttpResponse:
    project = customers_project(request, project_id)
    page = page_of(request, advised_batches(project), BATCHES)
    rows, proposed = progress_in(project, [*page]), proposals_in(project).count()
    return render_tab(
        request,
        project,
        "web/advice/overview.html",
        {"page": page, "rows": rows, "proposed": proposed},
    )


def proposals(request: HttpRequest, project_id: UUID) -> HttpResponse:
    project = customers_project(request, project_id)
    page = page_of(request, proposals_in(project), ROWS)
    return render_tab(
        request, project, "web/advice/proposals.html", {"page": page, "rows": with_experts([*page])}
    )


@once_agreed
def ranking(request: HttpRequest, advised: Advised, advice: Ranking) -> HttpResponse:
    progress, only = progress_of(advised), request.GET.get("verdict", "")
    summaries = advice.summaries.filter(verdict=only) if only in GROUPS else advice.summaries
    pages = Paginator(summaries, ROWS)
    pages.count = progress.verdicts[only] if only in GROUPS else progress.verdicts.total()
    page = pages.get_page(request.GET.get("page"))
    start = (page.number - 1) * ROWS
    summary = advice.summaries.filter(pk=OuterRef("judgment"))
    context = {
        "page": page,
        "rows": advice.among(summaries[start : start + ROWS]),
        "counts": [(name, label, progress.verdicts[name]) for name, label in GROUPS.items()],
        "only": GROUPS.get(only),
        "progress": progress,
        "annotated": Annotated.objects.filter(Exists(summary)).exists(),
    }
    return _render(request, advised, "ranking", context)


@once_agreed
def captions(request: HttpRequest, advised: Advised, advice: Ranking) -> HttpResponse:
    if not advised.audits_captions:
        raise Http404
    page = page_of(request, worst_captioned(advice), ROWS)
    context = {
        "page": page,
        "rows": [(one, one.captions - one.flagged) for one in defects_on(list(page))],
    }
    return _render(request, advised, "captions", context)


@once_agreed
def agreement(request: HttpRequest, advised: Advised, advice: Ranking) -> HttpResponse:
    """Fetched by the captions page, which then need not wait for it."""
    if not advised.audits_captions:
        raise Http404
    found, is_of_latest = against_experts(advice, advised.batch.rubric)
    context = {"agreement": found, "is_of_latest": is_of_latest}
    return render(request, "web/advice/_agreement.html", context)


@ensure_csrf_cookie
@once_agreed
def episode(request: HttpRequest, advised: Advised, advice: Ranking, digest: str) -> HttpResponse:
    if (this := advice.of(digest)) is None:
        raise Http404
    rubric, shown = advised.batch.rubric, this.judgment.episode
    annotated = advice_files.annotations_of([this]).select_related("corrected_by").first()
    annotation = annotated.annotation if annotated else None
    groups = {"failures": failure_marks(this.failures)}
    if annotation:
        groups["outcome"] = [*marks.outcome_marks(annotation)]
        groups["changes"] = [*marks.change_marks(annotation)]
        groups["events"] = [*marks.event_marks(annotation)]
    if advised.audits_captions:
        spans = shown.description.get("captions", ())
        groups["captions"] = [*marks.caption_marks(spans, this.answer)]
    context = {
        "advice": this,
        "of": advice.summaries.count(),
        "previous": advice.digest_at(this.rank - 1),
        "next": advice.digest_at(this.rank + 1),
        "list_page": (this.rank - 1) // ROWS + 1,
        "instruction": shown.source.instruction,
        "marks": groups,
        "annotated": annotated,
        "annotation": annotation,
        "editor": annotated and editor_for(annotated, rubric.definition),
        "save_url": reverse("advice-correct", args=[*advised.route, digest]),
    }
    if Measured.objects.filter(episode=shown).exists():
        # Advice stays with its batch, while the episode may since be under other tuning.
        intake = shown.intakes.exclude(SHELVED).first()
        marked = [mark for some in groups.values() for mark in some]
        context["player"] = player_for(shown, intake.rubric if intake else rubric, marked)
    return _render(request, advised, "episode", context)


@once_agreed
def download(request: HttpRequest, advised: Advised, ranking: Ranking, name: str) -> FileResponse:
    advice, text = list(ranking), io.StringIO(newline="")
    match name:
        case "advice.csv":
            advice_files.write_advice(advice, advised.version, text)
        case "annotations.jsonl":
            advice_files.write_annotations(advice, advised.version, text)
        case "caption-defects.csv" if advised.audits_captions:
            advice_files.write_caption_defects(advice, text)
        case _:
            raise Http404
    return text_response(text.getvalue(), name)


def _render(
    request: HttpRequest, advised: Advised, name: str, context: dict[str, Any]
) -> HttpResponse:
    template, project = f"web/advice/{name}.html", advised.batch.rubric.project
    return render_tab(request, project, template, {"advised": advised, **context})
