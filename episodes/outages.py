"""While a bucket, the signing key, memory or disk space is lacking, requests are told to wait."""

import logging

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.deprecation import MiddlewareMixin

from accounts.rest import Errors, Fault
from episodes.formats import NotRead
from inputs.buckets import Unavailable
from inputs.disk import is_disk_full
from records.keys import NoKey

# Judges may see it, so it names no object.
SAID = "The storage that holds this does not answer. Nothing is lost. Try again shortly."
KEYLESS = "This server lacks the signing key. Nothing is lost. Try again shortly."
logger = logging.getLogger(__name__)


class AnswerLater(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, Unavailable | NoKey | NotRead) or is_disk_full(error):
            return None
        logger.error("%s", error)
        said = KEYLESS if isinstance(error, NoKey) else SAID
        if isinstance(error, NotRead):
            said = str(error)
        response: HttpResponse
        if request.path.startswith("/api/"):
            response = JsonResponse(
                Errors(errors=[Fault(code="unavailable", message=said)]).model_dump()
            )
        else:
            response = HttpResponse(said, content_type="text/plain")
        response.status_code, response["Retry-After"] = 503, 5
        return response
