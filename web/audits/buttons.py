"""The button that draws a spot check. It says what it did, or why it did nothing."""

from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from audits.lots import lots_of
from audits.releases import draw_spot_check
from batches.access import customers_batch
from inputs.errors import Conflict


@require_POST
def draw(request: HttpRequest, project_id: UUID, batch_id: UUID) -> HttpResponse:
    """`lot` is a lot's number, or `ready` for every lot that can be drawn."""
    named = request.POST.get("lot")
    lots = lots_of(customers_batch(request, project_id, batch_id))
    if not (chosen := [lot for lot in lots if named in ("ready", str(lot.number))]):
        raise Http404
    drawn, refusal = [], "No lot is ready to be drawn."
    for lot in chosen:
        try:
            drawn.append(str(draw_spot_check(lot).lot))
        except Conflict as conflict:
            if named != "ready":
                refusal = f"Lot {lot.number} was not drawn. {conflict}"
    if drawn:
        which = f"lot {drawn[0]}" if len(drawn) == 1 else f"{len(drawn):,} lots"
        messages.success(request, f"Drew {which}. The sample joins the experts' queue, unmarked.")
    else:
        messages.error(request, refusal)
    return redirect("release", project_id, batch_id)
