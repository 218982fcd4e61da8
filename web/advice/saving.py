"""Saving a correction, for the page's script."""

from typing import Any
from uuid import UUID

from django.http import Http404, HttpRequest, JsonResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST
from pydantic import Field

from accounts.queries import user_of
from evaluators.corrections import Overtaken, correct_spans
from evaluators.models import Annotated
from rubrics.fields import Part
from web.advice.access import access_advised, read_if_agreed
from web.advice.editor import saved
from web.workstation.pages import for_script


class Correcting(Part):
    supersedes: int = Field(ge=0, lt=2**63)
    spans: dict[str, list[dict[str, Any]]]


@for_script
@require_POST
def correct(
    request: HttpRequest, project_id: UUID, batch_id: UUID, adviser: str, digest: str
) -> JsonResponse:
    advice = read_if_agreed(request, access_advised(request, project_id, batch_id, adviser))
    if advice is None:
        raise Http404
    given = Correcting.model_validate_json(request.body)
    if (this := advice.of(digest)) is None:
        raise Http404
    old = get_object_or_404(Annotated, judgment=this.judgment, pk=given.supersedes)
    try:
        return JsonResponse(saved(correct_spans(old, given.spans, actor=user_of(request))))
    except Overtaken as overtaken:
        latest = overtaken.latest
        message = (
            f"{latest.corrected_by} saved a correction first, at {latest.created_at:%H:%M} UTC. "
            "Yours is not saved, and is still here."
        )
        return JsonResponse({"messages": [message], "latest": saved(latest)}, status=409)
