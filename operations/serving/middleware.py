import logging
import re
import time
import uuid
from collections.abc import Callable
from http import HTTPMethod
from typing import cast

from django.conf import settings
from django.core.handlers.exception import convert_exception_to_response
from django.http import HttpRequest, HttpResponseBase, HttpResponseNotAllowed
from django.urls import resolve

from accounts.addresses import address_of
from batches.submissions.uploads import too_large
from operations.logs import request_id
from operations.serving import probes, traffic
from operations.serving.errors import refusal

Handler = Callable[[HttpRequest], HttpResponseBase]
OF_PAGES = ("GET", "HEAD", "POST")
logger = logging.getLogger("keepset.requests")


def largest_body() -> int:
    """The upload limit in bytes, with one megabyte more for the form around an upload."""
    return (settings.KEEPSET_UPLOAD_LIMIT_MB + 1) * 1_000_000


def observe(inner: Handler) -> Handler:
    """Logs and counts each request by its route's name, since a path can hold a secret."""

    def observing(request: HttpRequest) -> HttpResponseBase:
        given = request.headers.get("X-Request-ID", "") if settings.KEEPSET_PROXIES else ""
        name = given if re.fullmatch("[A-Za-z0-9-]{8,64}", given) else uuid.uuid4().hex
        began, before = time.perf_counter(), request_id.set(name)
        try:
            response = inner(request)
            response["X-Request-ID"] = name
            _note(request, response.status_code, time.perf_counter() - began)
            return response
        finally:
            request_id.reset(before)

    return observing


def answer_probes(inner: Handler) -> Handler:
    """Answers probes first, since later middleware refuses plain HTTP to a machine's address."""
    paths = {f"/{route.pattern}" for route in probes.urlpatterns}

    def probe(request: HttpRequest) -> HttpResponseBase:
        request.resolver_match = resolve(request.path_info)
        response: HttpResponseBase = request.resolver_match.func(request)
        return response

    guarded = cast(Handler, convert_exception_to_response(probe))
    return lambda request: guarded(request) if request.path_info in paths else inner(request)


def bound_bodies(inner: Handler) -> Handler:
    """Refuses a body that is too large by its stated length, without reading it."""

    def bounding(request: HttpRequest) -> HttpResponseBase:
        length = request.headers.get("Content-Length", "")
        if length.isdecimal() and float(length) > largest_body():
            return refusal(request, 413, "too_large", too_large())
        return inner(request)

    return bounding


def bound_methods(inner: Handler) -> Handler:
    """Refuses methods that pages would take for GET. The API's routes name their own."""

    def bounding(request: HttpRequest) -> HttpResponseBase:
        if request.method in OF_PAGES or request.path_info.startswith("/api/"):
            return inner(request)
        return HttpResponseNotAllowed(OF_PAGES)

    return bounding


def _note(request: HttpRequest, status: int, seconds: float) -> None:
    match = request.resolver_match
    unmatched = "static" if request.path.startswith(settings.STATIC_URL) else "none"
    route = (match and match.url_name) or unmatched
    method = str(request.method) if request.method in HTTPMethod.__members__ else "OTHER"
    is_routine = route in {one.name for one in probes.urlpatterns} and status < 400
    if not is_routine:
        traffic.count(route, method, status, seconds)
    about = {"route": route, "method": method, "status": status, "client": address_of(request)}
    logger.log(
        logging.DEBUG if is_routine else logging.INFO,
        "%s %s %s in %.0f ms",
        *(method, route, status, seconds * 1000),
        extra=about | {"duration_ms": round(seconds * 1000, 1)},
    )
