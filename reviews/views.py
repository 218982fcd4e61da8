from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache

from accounts.models import Role
from accounts.queries import access_project, user_of
from episodes.digests import SourceChanged
from episodes.formats import Unreadable
from episodes.media import clip
from judgments.actions import Refused, submit
from judgments.models import Assignment
from judgments.queries import view_of
from judgments.streaming import video_response
from reviews.actions import take_next
from reviews.forms import FailureForms, VerdictForm, answer_from
from reviews.queries import access_assignment


@never_cache
def queue(request: HttpRequest, project_id: UUID) -> HttpResponse:
    project = access_project(user_of(request), project_id, Role.EXPERT)
    if assignment := take_next(project, actor=user_of(request)):
        return redirect("review", assignment.public_id)
    return render(request, "reviews/empty.html", {"project": project})


@never_cache
def review(request: HttpRequest, assignment_id: UUID) -> HttpResponse:
    assignment = access_assignment(user_of(request), assignment_id)
    project, rubric = assignment.rubric.project, assignment.rubric.rubric
    if assignment.state != Assignment.State.OPEN:
        messages.info(request, "That episode needs no further answer.")
        return redirect("queue", project.public_id)

    verdict = VerdictForm(request.POST or None, rubric=rubric)
    failures = FailureForms(request.POST or None, form_kwargs={"rubric": rubric})
    if verdict.is_valid() and failures.is_valid():
        answer = answer_from(verdict, failures)
        try:
            if answer.verdict != "keep" and not answer.failures:
                raise Refused("Give a reason: mark at least one failure.")
            submit(assignment, answer, judge=assignment.judge)
        except Refused as refusal:
            verdict.add_error(None, str(refusal.args[0]))
        else:
            return redirect("queue", project.public_id)
    context = {
        "project": project,
        "assignment_id": assignment.public_id,
        "view": view_of(assignment.episode, rubric),
        "rubric": rubric,
        "verdict": verdict,
        "failures": failures,
    }
    return render(request, "reviews/review.html", context, status=400 if request.POST else 200)


def video(request: HttpRequest, assignment_id: UUID, camera: int) -> HttpResponseBase:
    assignment = access_assignment(user_of(request), assignment_id)
    cameras = view_of(assignment.episode, assignment.rubric.rubric).cameras
    if camera not in [seen.number for seen in cameras]:
        raise Http404
    try:
        return video_response(request, clip(assignment.episode, camera).path)
    except (Unreadable, SourceChanged):
        raise Http404 from None


urlpatterns = [
    path("projects/<uuid:project_id>/review/", queue, name="queue"),
    path("review/<uuid:assignment_id>/", review, name="review"),
    path("review/<uuid:assignment_id>/cameras/<int:camera>.mp4", video, name="review-video"),
]
