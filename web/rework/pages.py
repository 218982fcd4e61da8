from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from batches.facts import Facts
from batches.failures import failures_of
from batches.models import Intake, IntakeSummary
from batches.readers import Reader
from batches.rework import actions
from batches.rework.fixes import pieces_of
from batches.rework.queries import STATUSES, TO_DO, proposals_for
from batches.rulings import WHY_NOT
from batches.states import SHELVED
from inputs.errors import BadInput, Conflict
from web.player import failure_marks, player_for
from web.rework.files import FORMATS
from web.rework.form import Row, blank_rows, posted_rows, results_of, rows_for
from web.rework.items import every_item, items_for, keys_of, open_to, redone_from, summaries_to_list
from web.tabs import render_tab

A_PAGE = 25


def listing(request: HttpRequest, project_id: UUID) -> HttpResponse:
    reader, only = Reader.of(request, project_id), _status(request)
    project = reader.project
    listed: QuerySet[Any] = open_to(reader)
    counts = dict(listed.values_list("status").annotate(Count("pk")))
    paginator = Paginator(keys_of(summaries_to_list(project, only, reader)), A_PAGE)
    paginator.count = counts.get(only, 0) if only else sum(counts.values())
    page = paginator.get_page(request.GET.get("page"))
    items = items_for(list(page), project, reader)
    context = {
        "counts": [(name, label, counts.get(name, 0)) for name, label in STATUSES.items()],
        "total": sum(counts.values()),
        "to_do": sum(counts.get(name, 0) for name in TO_DO),
        "only": only and STATUSES[only],
        "page": page,
        "rows": [(item, STATUSES[item.status]) for item in items],
        "proposes": any(item.proposed or item.deleting for item in items),
    }
    return render_tab(request, project, "web/rework/list.html", context)


def download(request: HttpRequest, project_id: UUID, suffix: str) -> StreamingHttpResponse:
    reader = Reader.of(request, project_id)
    if suffix not in FORMATS:
        raise Http404
    write, media_type = FORMATS[suffix]
    return StreamingHttpResponse(
        write(every_item(reader.project, _status(request), reader)),
        content_type=f"{media_type}; charset=utf-8",
        headers={"Content-Disposition": f'attachment; filename="rework.{suffix}"'},
    )


@require_POST
def confirm_many(request: HttpRequest, project_id: UUID) -> HttpResponse:
    reader = Reader.of(request, project_id)
    summaries, form = open_to(reader), request.POST

    def ticked(field: str) -> QuerySet[IntakeSummary]:
        digests = [digest for digest in form.getlist(field) if digest.isalnum()]
        return summaries.filter(intake__episode__digest__in=digests)

    chosen = [(ticked("deleting"), True), (ticked("episode"), False)]
    if "all" in form:
        chosen = [(summaries, "all_deleting" in form)]
    if count := sum(
        actions.confirm_proposals(
            some, project=reader.project, actor=reader.user, deleting=deleting
        )
        for some, deleting in chosen
    ):
        messages.success(
            request,
            f"Applying what is proposed for {count:,} episode{pluralize(count)}. "
            "Any with no such proposal stays on the list.",
        )
    else:
        messages.error(request, "Tick at least one episode that is still to do.")
    return redirect("rework", project_id)


def fix(request: HttpRequest, project_id: UUID, digest: str) -> HttpResponse:
    reader = Reader.of(request, project_id)
    project, user = reader.project, reader.user
    intakes = Intake.objects.filter(~SHELVED, episode__project=project)
    intake = get_object_or_404(intakes.select_related("episode"), episode__digest=digest)
    if intake.gates == Intake.Gates.UNMEASURED:
        messages.error(request, actions.why_not_now(intake) or "")
        return redirect("rework", project_id)
    if hidden := project.summaries.filter(reader.hidden, pk=intake.pk).exists():
        # In this request alone, so that the page is that of any pending episode.
        intake.decision = None
    else:
        reader.note_failures_shown([intake.pk])
    facts, posted = Facts(intake), request.method == "POST"
    rows = posted_rows(request.POST) if posted else rows_for(proposals_for(facts, user))
    context = _preview(facts, rows)
    if "preview" in request.POST:
        return render(request, "web/rework/_result.html", context)
    if posted:
        try:
            if hidden:
                raise Conflict("not_yet", WHY_NOT)
            actions.confirm(intake, [row.fix() for row in rows if row.ticked], actor=user)
        except BadInput as error:
            context = {"fault": str(error)}
        else:
            messages.success(request, f"Fixing {intake.episode.name}. The result will be judged.")
            return redirect("rework", project_id)
    episode, marks = intake.episode, failure_marks(failures_of(facts))
    context |= {
        "intake": intake,
        "source": episode.source,
        "instruction": episode.source.instruction,
        "player": player_for(episode, intake.rubric, marks),
        "marks": marks,
        "rows": rows,
        "blanks": blank_rows(episode.source),
        "why_not": actions.why_not_now(intake),
        "overrules": actions.may_be_kept(intake),
        "redone": redone_from([episode.pk], project)[episode.pk],
        "latest": intake.repairs.last(),
    }
    status = 400 if posted else 200
    return render_tab(request, project, "web/rework/fix.html", context, status)


def _preview(facts: Facts, rows: Sequence[Row]) -> dict[str, Any]:
    duration_s = facts.assessment.duration_s or 0
    try:
        if not (fixes := [row.fix() for row in rows if row.ticked]):
            return {}
        pieces = pieces_of(facts.intake.episode.source, fixes, duration_s)
    except BadInput as error:
        return {"fault": str(error)}
    return {"results": list(results_of(pieces, duration_s)), "fixes": fixes}


def _status(request: HttpRequest) -> str | None:
    return status if (status := request.GET.get("status")) in STATUSES else None
