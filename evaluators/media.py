"""What an episode's links lead to."""

import logging
from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
from django.db import Error as DatabaseError
from django.http import Http404, HttpResponse, HttpResponseBase, JsonResponse
from django.urls import include, path
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import (
    api_view,
    authentication_classes,
    permission_classes,
    throttle_classes,
)
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request

from accounts.rest import Errors
from episodes.digests import ensure_unchanged
from episodes.formats import NotRead
from episodes.media import Clip, clip
from evaluators.evidence import figures
from evaluators.links import Linked, follow
from inputs.buckets import Unavailable
from inputs.disk import is_disk_full
from inputs.errors import Conflict
from judgments.actions import fail_all
from judgments.models import UNPLAYABLE, Assignment
from judgments.queries import view_of
from judgments.signals import seen_signals
from judgments.streaming import video_response
from judgments.track_feed import tracks_of
from judgments.view import Measurements

View = Callable[..., HttpResponseBase]
logger = logging.getLogger(__name__)


def linked(media_type: str, schema: Any) -> Callable[[View], Any]:
    def decorate(view: View) -> Any:
        @extend_schema(
            operation_id=view.__name__,
            tags=["Footage"],
            responses={(200, media_type): schema, "4XX": Errors},
        )
        @api_view(["GET"])
        @authentication_classes([])
        @permission_classes([])
        @throttle_classes([])
        @wraps(view)
        def answering(request: Request, /, link: str, **names: int) -> HttpResponseBase:
            found = follow(link)
            try:
                return view(request, found, **names)
            except (Http404, ValidationError, Unavailable, NotRead, MemoryError, DatabaseError):
                raise
            except Exception as error:
                if is_disk_full(error):
                    raise
                logger.exception("Could not serve episode %s", found.episode.pk)
                raise _take_the_blame(found) from None

        return answering

    return decorate


@linked("video/mp4", bytes)
def get_clip(request: Request, found: Linked, camera: int) -> HttpResponseBase:
    """One camera as H.264, with HTTP Range."""
    return video_response(request, _clip(found, camera).path)


@linked("application/json", dict)
def get_times(request: Request, found: Linked, camera: int) -> JsonResponse:
    """`times`: when each of a camera's frames begins, in seconds."""
    return JsonResponse({"times": _clip(found, camera).times})


@linked("image/jpeg", bytes)
def get_frame(request: Request, found: Linked, camera: int, frame: int) -> HttpResponse:
    """One frame, counted from 0. With `?tracks=true`, hands and objects are drawn over it."""
    if (drawn := request.query_params.get("tracks", "false")) not in ("true", "false"):
        raise ValidationError({"tracks": "Must be true or false."})
    footage, response = _clip(found, camera), HttpResponse(content_type="image/jpeg")
    if frame >= len(footage.times):
        raise Http404
    picture = footage.picture(frame)
    if drawn == "true":
        ensure_unchanged(found.episode)
        times = np.array([footage.times[frame]])
        picture = figures.draw(picture, tracks_of(found.episode).on_camera(camera, times))
    picture.save(response, "JPEG", quality=92)  # type: ignore[arg-type]
    return response


@linked("application/json", dict)
def get_signals(request: Request, found: Linked) -> JsonResponse:
    """`signals`: state, action, tracks, confidences and poses, as `times` and `values`."""
    ensure_unchanged(found.episode)
    return JsonResponse({"signals": seen_signals(found.episode.source)})


@linked("application/json", Measurements)
def get_measurements(request: Request, found: Linked) -> JsonResponse:
    """What the checks found."""
    if not found.shows_measurements:
        raise Http404
    view = view_of(found.episode, found.rubric.definition)
    return JsonResponse(view.model_dump(include=set(Measurements.model_fields)))


def _clip(found: Linked, camera: int) -> Clip:
    if camera not in (
        one.number for one in view_of(found.episode, found.rubric.definition).cameras
    ):
        raise Http404
    return clip(found.episode, camera)


def _take_the_blame(found: Linked) -> Conflict:
    if found.assignment:
        fail_all(Assignment.objects.filter(pk=found.assignment.pk), UNPLAYABLE)
    return Conflict("our_fault", "We cannot read this episode. That costs you no attempt.")


of_a_link = [
    path("cameras/<int:camera>.mp4", get_clip, name="api-clip"),
    path("cameras/<int:camera>.json", get_times, name="api-times"),
    path("cameras/<int:camera>/<int:frame>.jpg", get_frame, name="api-frame"),
    path("signals.json", get_signals, name="api-signals"),
    path("measurements.json", get_measurements, name="api-measurements"),
]
urlpatterns = [path("media/<str:link>/", include(of_a_link))]
