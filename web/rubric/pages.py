from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db import transaction
from django.db.models import Count, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import path
from django.views.decorators.http import require_POST

from accounts.models import Project
from accounts.queries import user_of
from batches import rejudging
from batches.access import customers_project
from batches.importing import lapsing
from batches.models import Batch, Rejudging
from batches.rubric_changes import put_in_use, version_to_clarify
from batches.rubric_costs import costs_of, proofs_lost
from batches.states import CURRENT
from batches.tuning import live_batches
from inputs.errors import BadInput
from jobs.models import Job
from reviews.work import Work
from rubrics.files import as_yaml, parse_typed
from rubrics.models import RubricVersion
from rubrics.queries import rubric_in_use
from rubrics.schema import Rubric
from web.rubric.preview import difference, preview_gates
from web.tabs import render_tab

OVERTAKEN = (
    "A teammate put another version in use while you were editing, so nothing was published. "
    "The changes below are against theirs: publish again only if you mean to replace it."
)
RECOUNTED = (
    "Another version was put in use after you opened this page, so nothing was judged again. "
    "Read what would lapse under it, and choose again."
)


def overview(request: HttpRequest, project_id: UUID) -> HttpResponse:
    project = customers_project(request, project_id)
    in_use, asked = rubric_in_use(project), _already_asked(project)
    behind = list(_behind(project).exclude(pk__in=asked)[:100])
    context: dict[str, Any] = {
        "in_use": in_use,
        "versions": project.rubrics.select_related("clarifies")
        .defer("content", "clarifies__content")
        .order_by("-number"),
        "behind": behind,
        "under_way": list(_behind(project).filter(pk__in=asked)[:100]) if asked else [],
        "lapsing": _lapsing(behind, in_use) if in_use else [],
    }
    if "from" in request.GET:
        old, new = (_version(project, request.GET.get(end, "")) for end in ("from", "to"))
        context |= {"old": old, "new": new, "diff": difference(old.definition, new.definition)}
    return render_tab(request, project, "web/rubric/rubric.html", context)


def edit(request: HttpRequest, project_id: UUID) -> HttpResponse:
    project = customers_project(request, project_id)
    in_use, status = rubric_in_use(project), 200
    context: dict[str, Any] = {"base": request.POST.get("base", _digest(in_use)), "in_use": in_use}
    if request.method != "POST":
        start = _version(project, request.GET["from"]) if "from" in request.GET else in_use
        context["text"] = as_yaml(start.definition) if start else "extends: default\n"
        return render_tab(request, project, "web/rubric/edit.html", context, status)

    is_clarification = "clarification" in request.POST
    context |= {"text": request.POST.get("text", ""), "is_clarification": is_clarification}
    try:
        draft = parse_typed(context["text"])
        # Only what has been previewed is published: a draft changed since is previewed again.
        previewed = draft.digest + (" clarification" if is_clarification else "")
        with transaction.atomic():
            project.lock()
            in_use = rubric_in_use(project)
            clarifies = version_to_clarify(draft, project) if is_clarification else None
            if context["base"] != _digest(in_use):
                context, status = context | {"error": OVERTAKEN, "base": _digest(in_use)}, 409
            elif request.POST.get("publish") == previewed:
                _publish(request, draft, project, clarifies)
                return redirect("rubric", project_id)
    except BadInput as error:
        return render_tab(
            request, project, "web/rubric/edit.html", context | {"error": str(error)}, 400
        )
    context |= {
        "draft": draft,
        "previewed": previewed,
        "clarifies": clarifies,
        "diff": difference(in_use.definition if in_use else None, draft),
        "costs": costs_of(draft, project, clarifies=clarifies),
        "preview": preview_gates(draft, project),
    }
    return render_tab(request, project, "web/rubric/edit.html", context, status)


def _publish(
    request: HttpRequest, draft: Rubric, project: Project, clarifies: RubricVersion | None
) -> None:
    version = put_in_use(draft, project=project, actor=user_of(request), clarifies=clarifies)
    said = f"Version {version.number} is in use for new batches."
    if clarifies:
        said = (
            f"Version {version.number} is in use, as a clarification of version "
            f"{clarifies.number}. Experts now see its words, and nothing is judged again."
        )
    messages.success(request, said)


@require_POST
def rejudge(request: HttpRequest, project_id: UUID) -> HttpResponse:
    actor = user_of(request)
    project = customers_project(request, project_id)
    in_use, named = rubric_in_use(project), request.POST.getlist("batch")
    chosen = [batch for batch in _behind(project) if str(batch.public_id) in named]
    if named and not chosen:
        messages.info(request, "Nothing is left to judge again in what you chose.")
        return redirect("rubric", project_id)
    if not in_use or not chosen:
        messages.error(request, "Choose a batch that is under another version.")
        return redirect("rubric", project_id)
    if request.POST.get("under") != in_use.digest:
        messages.error(request, RECOUNTED)
        return redirect("rubric", project_id)
    asked = _already_asked(project)
    rejudging.ask_to_rejudge(
        [batch for batch in chosen if batch.pk not in asked], rubric=in_use, actor=actor
    )
    messages.success(request, f"They will be judged again under version {in_use.number}.")
    return redirect("rubric", project_id)


def _behind(project: Project) -> QuerySet[Batch]:
    return live_batches(project).exclude(rubric=rubric_in_use(project))


def _already_asked(project: Project) -> set[int]:
    """The ids of the batches about to be judged again. One whose job has stopped is not."""
    due = Job.objects.filter(project=project.pk, task=rejudging.rejudge.name).exclude(due_at=None)
    asked = Rejudging.objects.filter(rubric=rubric_in_use(project), pk__in=due.values("subject"))
    return set(asked.values_list("batch", flat=True))


def _lapsing(batches: list[Batch], in_use: RubricVersion) -> list[tuple[Batch, Work, int]]:
    """Each with people's work that would lapse under this version, and the proofs that would."""
    lost = proofs_lost(in_use.project, [in_use]).filter(batch__in=batches)
    released = dict(lost.values_list("batch").annotate(Count("pk")))

    def work_in(batch: Batch) -> Work:
        if batch.rubric.standard == in_use.standard:
            return Work()
        intakes = batch.intakes.filter(CURRENT)
        return lapsing(intakes.values_list("episode", flat=True), in_use.standard)

    return [(batch, work_in(batch), released.get(batch.pk, 0)) for batch in batches]


def _digest(version: RubricVersion | None) -> str:
    return version.digest if version else ""


def _version(project: Project, number: str) -> RubricVersion:
    if not number.isdecimal() or len(number) > 9:
        raise Http404
    return get_object_or_404(project.rubrics, number=number)


ROOT = "projects/<uuid:project_id>/rubric/"
urlpatterns = [
    path(ROOT, overview, name="rubric"),
    path(ROOT + "edit/", edit, name="rubric-edit"),
    path(ROOT + "judge-again", rejudge, name="rubric-rejudge"),
]
