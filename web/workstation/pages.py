"""The workstation's page, and the JSON that it lives on."""

from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, Self
from uuid import UUID, uuid4

from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import render
from django.urls import include, path
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt, csrf_protect, ensure_csrf_cookie
from django.views.decorators.http import require_POST
from pydantic import Field, ValidationError

from accounts.models import Project, Role
from accounts.queries import access_project, user_of
from judgments import streaming
from judgments.actions import Refused
from judgments.models import Assignment
from reviews import desk, leases, qualifying
from reviews.experts import experts_of
from reviews.models import Qualification, Skip
from reviews.queries import access_assignment, assignments_of, skips_of
from rubrics.answers import Answer, Text
from rubrics.fields import Part
from web.workstation import payloads

View = Callable[..., HttpResponseBase]
Key = Annotated[str, Field(max_length=40, pattern=r"^[0-9A-Za-z-]*$")]
LONGEST_LOOK_S = 24 * 3600
MOST_ASKED = 30


class Asking(Part):
    """The query string of a page that asks for its episodes, or leaves."""

    tab: Key = ""
    # The episode on screen, and those of which the browser keeps a draft.
    unfinished: list[UUID] = Field([], max_length=MOST_ASKED)
    # Those that the page has answered, and wants to hear of again.
    answered: list[UUID] = Field([], max_length=MOST_ASKED)

    @classmethod
    def of(cls, request: HttpRequest) -> Self:
        lists = {name: request.GET.getlist(name) for name in ("unfinished", "answered")}
        return cls.model_validate({"tab": request.GET.get("tab", ""), **lists})


class Answering(Part):
    answer: Answer
    seconds: float | None = Field(None, ge=0, le=LONGEST_LOOK_S)
    submission: Key = Field(default_factory=lambda: uuid4().hex)


class Undoing(Part):
    submission: Key | None = Field(None, description="If not given, whichever answer is held.")


class Skipping(Part):
    cause: Skip.Cause
    note: Text = ""


def for_script(view: View) -> View:
    """Make a view answer every refusal in JSON, since a script cannot follow one to a login."""
    protected = csrf_protect(view)

    @csrf_exempt
    @login_not_required
    @wraps(view)
    def answering(request: HttpRequest, **names: Any) -> HttpResponseBase:
        if not _is_logged_in(request):
            return _refusal(401, "logged_out", "Log in again. Your work is kept.")
        try:
            return protected(request, **names)
        except ValidationError as error:
            return _refusal(400, "invalid", *map(_sentence, error.errors()))
        except Http404:
            # In JSON, so that the page can tell it from a proxy's 404 and need not send again.
            return _refusal(404, "not_found", "This episode is no longer yours to answer.")
        except Refused as refusal:
            return _refusal(400, "refused", *refusal.args)

    return answering


@never_cache
@ensure_csrf_cookie
def workstation(request: HttpRequest, project_id: UUID) -> HttpResponse:
    return render(request, "web/workstation.html", {"project": _project(request, project_id)})


@for_script
@require_POST
def take(request: HttpRequest, project_id: UUID) -> JsonResponse:
    project, user = _project(request, project_id), user_of(request)
    asked = Asking.of(request)
    named = assignments_of(user).filter(episode__project=project)
    [expert] = experts_of(project, only=user)
    if expert.qualified:
        leased = leases.take(project, actor=user, tab=asked.tab, unfinished=asked.unfinished)
        told = payloads.at_work(leased, project, user)
    else:
        failed = expert.attempt and expert.attempt.state == Qualification.State.FAILED
        attempt = expert.attempt if expert.attempt and failed else qualifying.enrol(user, project)
        told = payloads.in_training(attempt)
    ids = [*asked.unfinished, *asked.answered]
    receipts = [payloads.receipt(one) for one in named.filter(public_id__in=ids)]
    return JsonResponse({**told, "receipts": receipts})


@for_script
@require_POST
def leave(request: HttpRequest, project_id: UUID) -> HttpResponse:
    leases.leave(_project(request, project_id), actor=user_of(request), tab=Asking.of(request).tab)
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
    after = desk.answer(
        assignment,
        given.answer,
        submission=given.submission,
        seconds=given.seconds,
        actor=user_of(request),
    )
    return _receipt(after, done=desk.answer_in(after) == given.answer)


@for_script
@require_POST
def undo(request: HttpRequest, assignment_id: UUID) -> JsonResponse:
    assignment = access_assignment(user_of(request), assignment_id)
    given = Undoing.model_validate_json(request.body)
    after = desk.take_back(assignment, submission=given.submission, actor=user_of(request))
    return _receipt(after, done=desk.answer_in(after) is None)


@for_script
@require_POST
def skip(request: HttpRequest, assignment_id: UUID) -> HttpResponse:
    assignment = access_assignment(user_of(request), assignment_id)
    given = Skipping.model_validate_json(request.body)
    after = desk.skip(assignment, given.cause, given.note, actor=user_of(request))
    return _receipt(after, done=False) if desk.answer_in(after) else HttpResponse(status=204)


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


@for_script
def tracks(request: HttpRequest, assignment_id: UUID, part: int) -> JsonResponse:
    episode = access_assignment(user_of(request), assignment_id).episode
    return streaming.tracks_response(episode, part)


def _project(request: HttpRequest, project_id: UUID) -> Project:
    return access_project(user_of(request), project_id, Role.EXPERT)


def _is_logged_in(request: HttpRequest) -> bool:
    """As the expert whose page this is: someone else may have logged in from another tab."""
    if not request.user.is_authenticated:
        return False
    return request.headers.get("Keepset-Expert") in (None, str(user_of(request).public_id))


def _receipt(assignment: Assignment, *, done: bool) -> JsonResponse:
    """`done` says whether the server now holds what the request asked for."""
    return JsonResponse(payloads.receipt(assignment), status=200 if done else 409)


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
    path("tracks/<int:part>.json", tracks, name="review-tracks"),
]
urlpatterns = [
    path("projects/<uuid:project_id>/review/", include(of_the_queue)),
    path("review/<uuid:assignment_id>/", include(of_an_assignment)),
]
