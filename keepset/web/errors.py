"""Answers that need no database, and so no page template."""

import logging
import sys

from django.http import HttpRequest, HttpResponse, JsonResponse

from accounts.rest import Errors, Fault
from jobs.outages import is_outage

RETRY_S = 5
logger = logging.getLogger(__name__)


def refusal(request: HttpRequest, status: int, code: str, message: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        errors = Errors(errors=[Fault(code=code, message=message)])
        return JsonResponse(errors.model_dump(), status=status)
    return HttpResponse(message, content_type="text/plain; charset=utf-8", status=status)


def server_error(request: HttpRequest) -> HttpResponse:
    """A middleware would miss what other middleware raises, as when it looks up a session."""
    if (error := sys.exception()) is None or not is_outage(error):
        said = "Keepset failed. Its operator can find why by this answer's X-Request-ID."
        return refusal(request, 500, "server_error", said)
    logger.error("The database is away: %s", error)
    said = "The database does not answer. Try again shortly."
    response = refusal(request, 503, "unavailable", said)
    response["Retry-After"] = RETRY_S
    return response
