"""Adding a dataset, following its import, and confirming it."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse

from accounts.queries import user_of
from batches.access import customers_project
from batches.submissions import actions, allowed, queries, uploads
from batches.submissions.models import Submission
from inputs.errors import BadInput
from rubrics.queries import rubric_in_use
from web.start.projects import new_project
from web.tabs import render_tab

THUMBNAILS = 10
State = Submission.State


def add_dataset(request: HttpRequest, project_id: UUID) -> HttpResponse:
    project = customers_project(request, project_id)
    by_script, error = not request.accepts("text/html"), None
    if request.method == "POST":
        try:
            submission = actions.submit(
                project,
                actor=user_of(request),
                files=request.FILES.getlist("files"),
                place=request.POST.get("place", ""),
                labels=next(iter(request.FILES.getlist("labels")), None),
                current_names="current_names" in request.POST,
                outcome_labels="outcome_labels" in request.POST,
                release_alone="release_alone" in request.POST,
                videos=request.POST.get("videos", ""),
                name=request.POST.get("name", ""),
            )
        except BadInput as refusal:
            error = str(refusal)
            if by_script:
                return JsonResponse({"error": error}, status=400)
        else:
            page = reverse("submission", args=[project_id, submission.public_id])
            return JsonResponse({"next": page}) if by_script else redirect(page)
    context = {
        "error": error,
        "places": allowed.places() if allowed.may_import(project, user_of(request)) else [],
        "hub": bool(settings.KEEPSET_IMPORT_HUB),
        "limit_mb": settings.KEEPSET_UPLOAD_LIMIT_MB,
        "too_large": uploads.too_large(),
    }
    return render_tab(request, project, "web/start/dataset.html", context, 400 if error else 200)


def submission_page(request: HttpRequest, project_id: UUID, submission_id: UUID) -> HttpResponse:
    submission = _access(request, project_id, submission_id)
    context: dict[str, Any] = {"submission": submission, "chosen": submission.reference}
    if request.method == "POST":
        try:
            return _act(request, submission)
        except BadInput as error:
            context |= {"error": str(error), "chosen": request.POST.get("reference", "")}
    if submission.batch:
        if submission.batch.created_at < submission.created_at:
            messages.info(request, "These episodes were submitted before, so nothing is repeated.")
        return redirect("project", project_id)
    if submission.state == State.READY:
        context |= _to_confirm(submission, request.GET.get("page"))
    status = 400 if "error" in context else 200
    return render_tab(request, submission.project, "web/start/submission.html", context, status)


def progress(request: HttpRequest, project_id: UUID, submission_id: UUID) -> HttpResponse:
    submission = _access(request, project_id, submission_id)
    context = {"submission": submission, "project": submission.project}
    return render(request, "web/start/_progress.html", context)


def _act(request: HttpRequest, submission: Submission) -> HttpResponse:
    reference = request.POST.get("named", "").strip() or request.POST.get("reference", "")
    match request.POST.get("action"):
        case "confirm" | "template" as action:
            actions.confirm(
                submission,
                reference=reference,
                use_draft=action == "confirm",
                actor=user_of(request),
            )
        case "draft" if settings.KEEPSET_MODEL:
            actions.ask_for_draft(submission, reference=reference)
        case "retry" | "unlabelled" as action if submission.source:
            labels = next(iter(request.FILES.getlist("labels")), None)
            actions.try_again(
                submission,
                labels,
                keep_labels=action == "retry",
                current_names="current_names" in request.POST,
            )
        case "discard":
            actions.discard(submission)
            return redirect("project", submission.project.public_id)
        case _:
            raise BadInput("That cannot be done with this dataset.")
    return redirect(request.path)


def _to_confirm(submission: Submission, number: str | None) -> dict[str, Any]:
    page = Paginator(submission.episodes, THUMBNAILS).get_page(number)
    shown = submission.load_episodes(slice(page.start_index() - 1, page.end_index()))
    in_use, draft = rubric_in_use(submission.project), queries.draft_of(submission)
    rubric, _ = queries.rubric_for(submission, None)
    lapses = []
    # If the labels no longer fit, confirming says so.
    with suppress(BadInput):
        labels = queries.labels_of(submission)
        rubric, _ = queries.rubric_for(submission, labels)
        lapses = queries.lapses_of(submission, labels)
    return {
        "page": page,
        "shown": shown,
        "elsewhere": submission.reference not in (episode.name for episode in shown),
        "rubric": rubric,
        "lapses": lapses,
        "known": [reason.id for reason in (in_use.definition if in_use else rubric).reasons],
        "drafted": draft is not None,
        "can_draft": settings.KEEPSET_MODEL and queries.may_draft(submission.project),
    }


def _access(request: HttpRequest, project_id: UUID, submission_id: UUID) -> Submission:
    submission = queries.access_submission(user_of(request), submission_id)
    if submission.project.public_id != project_id:
        raise Http404
    return submission


ONE = "projects/<uuid:project_id>/datasets/<uuid:submission_id>/"
urlpatterns = [
    path("projects/new/", new_project, name="new-project"),
    path("projects/<uuid:project_id>/datasets/add/", add_dataset, name="add-dataset"),
    path(ONE, submission_page, name="submission"),
    path(f"{ONE}progress", progress, name="submission-progress"),
]
