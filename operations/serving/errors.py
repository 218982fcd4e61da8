"""Answers that need no database, and so no page template."""

import logging
import sys

from django.http import HttpRequest, HttpResponse, JsonResponse

from accounts.rest import Errors, Fault
from inputs.disk import DISK_FULL, is_disk_full
from jobs.outages import is_outage

RETRY_S = 5
logger = logging.getLogger(__name__)


def refusal(request: HttpRequest, status: int, code: str, message: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        errors = Errors(errors=[Fault(code=code, message=message)])
        return JsonResponse(errors.model_dump(), status=status)
    return HttpResponse(message, content_type="text/plain; charset=utf-8", status=status)


def server_error(request: HttpRequest) -> HttpResponse:
    """Answers any error, even one of a middleware's, which another middleware would miss."""
    if is_disk_full(error := sys.exception()):
        said = DISK_FULL
    elif error and is_outage(error):
        logger.error("The database is away: %s", error)
        said = "The database does not answer. Try again shortly."
    else:
        said = "Keepset failed. Its operator can find why by this answer's X-Request-ID."
        return refusal(request, 500, "server_error", said)
    response = refusal(request, 503, "unavailable", said)
    response["Retry-After"] = RETRY_S
    return response
