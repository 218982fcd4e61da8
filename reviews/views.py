"""The workstation's page, and the JSON that it lives on."""

from collections.abc import Callable
from functools import wraps
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import render
from django.urls import include, path
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt, csrf_protect, ensure_csrf_cookie
from django.views.decorators.http import require_POST
from pydantic import Field, ValidationError

from accounts.models import Project, Role
from accounts.queries import access_project, user_of
from judgments import streaming
from judgments.actions import Gone, Refused, take_back
from judgments.models import Source
from reviews import desk, payloads, qualifying
from reviews.experts import experts_of
from reviews.models import Qualification, Skip
from reviews.queries import access_assignment, skips_of
from rubrics.answers import Answer, Text
from rubrics.fields import Part

View = Callable[..., HttpResponseBase]
LONGEST_LOOK_S = 24 * 3600


class Answering(Part):
    answer: Answer
    seconds: float | None = Field(None, ge=0, le=LONGEST_LOOK_S)


class Skipping(Part):
    cause: Skip.Cause
    note: Text = ""


def for_script(view: View) -> View:
    """A script cannot follow a redirect to the login page, so it is told what is wrong."""
    protected = csrf_protect(view)

    @csrf_exempt
    @login_not_required
    @wraps(view)
    def answering(request: HttpRequest, **names: Any) -> HttpResponseBase:
        if not request.user.is_authenticated:
            return _refusal(401, "logged_out", "Log in again. Your work is kept.")
        try:
            return protected(request, **names)
        except ValidationError as error:
            return _refusal(400, "invalid", *map(_sentence, error.errors()))
        except Gone as refusal:
            return _refusal(409, "gone", *refusal.args)
        except Refused as refusal:
            return _refusal(400, "refused", *refusal.args)

    return answering


@never_cache
@ensure_csrf_cookie
def workstation(request: HttpRequest, project_id: UUID) -> HttpResponse:
    return render(request, "reviews/workstation.html", {"project": _project(request, project_id)})


@for_script
@require_POST
def take(request: HttpRequest, project_id: UUID) -> JsonResponse:
    project, user = _project(request, project_id), user_of(request)
    [expert] = experts_of(project, only=user)
    if expert.qualified:
        return JsonResponse(payloads.at_work(desk.take(project, actor=user), project, user))
    failed = expert.attempt and expert.attempt.state == Qualification.State.FAILED
    attempt = expert.attempt if expert.attempt and failed else qualifying.enrol(user, project)
    return JsonResponse(payloads.in_training(attempt))


@for_script
@require_POST
def leave(request: HttpRequest, project_id: UUID) -> HttpResponse:
    desk.leave(_project(request, project_id), actor=user_of(request))
    return HttpResponse(status=204)


@for_script
@require_POST
def unskip(request: HttpRequest, project_id: UUID) -> HttpResponse:
    desk.put_back(skips_of(_project(request, project_id)).filter(expert=user_of(request)))
    return HttpResponse(status=204)


@for_script
@require_POST
def answer(request: HttpRequest, assignment_id: UUID) -> JsonResponse:
    assignment = access_assignment(user_of(request), assignment_id)
    given = Answering.model_validate_json(request.body)
    desk.answer(assignment, given.answer, seconds=given.seconds, actor=user_of(request))
    if assignment.source == Source.TRAINEE:
        return JsonResponse({"undo_s": 0, "feedback": payloads.feedback(assignment)})
    return JsonResponse({"undo_s": settings.KEEPSET_UNDO_S, "feedback": None})


@for_script
@require_POST
def undo(request: HttpRequest, assignment_id: UUID) -> JsonResponse:
    assignment = access_assignment(user_of(request), assignment_id)
    try:
        take_back(assignment, judge=assignment.judge)
    except Refused as refusal:
        return _refusal(409, "sealed", *refusal.args)
    return JsonResponse(payloads.assignment(assignment))


@for_script
@require_POST
def skip(request: HttpRequest, assignment_id: UUID) -> HttpResponse:
    assignment = access_assignment(user_of(request), assignment_id)
    given = Skipping.model_validate_json(request.body)
    desk.skip(assignment, given.cause, given.note, actor=user_of(request))
    return HttpResponse(status=204)


@for_script
def video(request: HttpRequest, assignment_id: UUID, camera: int) -> HttpResponseBase:
    episode = access_assignment(user_of(request), assignment_id).episode
    return streaming.camera_response(request, episode, camera)


@for_script
def frame_times(request: HttpRequest, assignment_id: UUID, camera: int) -> JsonResponse:
    episode = access_assignment(user_of(request), assignment_id).episode
    return streaming.times_response(episode, camera)


@for_script
def signals(request: HttpRequest, assignment_id: UUID) -> JsonResponse:
    return streaming.signals_response(access_assignment(user_of(request), assignment_id).episode)


def _project(request: HttpRequest, project_id: UUID) -> Project:
    return access_project(user_of(request), project_id, Role.EXPERT)


def _refusal(status: int, code: str, *messages: str) -> JsonResponse:
    return JsonResponse({"code": code, "messages": messages}, status=status)


def _sentence(problem: Any) -> str:
    where = ".".join(map(str, problem["loc"])) or "The request"
    return f"{where}: {problem['msg'].removeprefix('Value error, ')}."


of_the_queue = [
    path("", workstation, name="queue"),
    path("next", take, name="review-next"),
    path("leave", leave, name="review-leave"),
    path("unskip", unskip, name="review-unskip"),
]
of_an_assignment = [
    path("answer", answer, name="review-answer"),
    path("undo", undo, name="review-undo"),
    path("skip", skip, name="review-skip"),
    path("cameras/<int:camera>.mp4", video, name="review-video"),
    path("cameras/<int:camera>.json", frame_times, name="review-times"),
    path("signals.json", signals, name="review-signals"),
]
urlpatterns = [
    path("projects/<uuid:project_id>/review/", include(of_the_queue)),
    path("review/<uuid:assignment_id>/", include(of_an_assignment)),
]
