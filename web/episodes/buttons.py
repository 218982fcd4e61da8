"""What a customer does from these pages: rulings, and pausing or hurrying a batch."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_POST
from pydantic import ValidationError

from batches.access import customers_batch
from batches.models import Batch, Intake
from batches.readers import Reader
from batches.rulings import WHY_NOT, decide_many, overrule, rulable
from batches.scheduling import set_state, set_urgent
from inputs.errors import Conflict
from judgments.actions import Refused
from rubrics.models import RubricVersion
from web.accounts import redirect_back
from web.episodes.filters import matching
from web.episodes.pages import filter_in, refuse_filter, render_episode
from web.episodes.ruling import Ruling
from web.tabs import render_tab

STATES = {
    "pause": Batch.State.PAUSED,
    "resume": Batch.State.RUNNING,
    "cancel": Batch.State.CANCELLED,
}


@require_POST
def rule(request: HttpRequest, project_id: UUID, digest: str) -> HttpResponse:
    reader = Reader.of(request, project_id)
    intake, typed = reader.summary_of(digest).intake, _typed(request)
    try:
        overrule(intake, Ruling(**typed).answer(intake.rubric.definition), actor=reader.user)
    except (ValidationError, Refused, Conflict) as error:
        return render_episode(request, reader, digest, {"typed": typed, "error": _told(error)})
    return redirect(reverse("episode", args=[project_id, digest], query=request.GET))


@require_POST
def rule_many(request: HttpRequest, project_id: UUID) -> HttpResponse:
    """Asks first, and rules only on as many episodes as the customer was told."""
    reader = Reader.of(request, project_id)
    try:
        wanted = filter_in(request)
    except ValidationError as fault:
        return refuse_filter(request, project_id, fault)
    project, back = reader.project, f"{reverse('episodes', args=[project_id])}?"
    back += urlencode(wanted.given)
    summaries, ticked = matching(reader, wanted), request.POST.getlist("episode")
    if everything := request.POST.get("scope") == "all":
        ticked = []
    else:
        digests = filter(str.isalnum, ticked)
        summaries = summaries.filter(
            intake__episode__in=project.episodes.filter(digest__in=digests)
        )
    intakes = Intake.objects.filter(pk__in=summaries.values("pk"))
    if not (total := summaries.count()):
        messages.error(request, "No episode matches." if everything else "Tick an episode first.")
        return redirect(back)
    count, typed, error = rulable(intakes, project, reader.user).count(), _typed(request), ""
    rubric = RubricVersion.objects.filter(pk__in=intakes.values("rubric")).latest("pk").definition
    if request.POST.get("count") == str(count):
        try:
            answer = Ruling(**typed).answer(rubric)
            ruled = decide_many(intakes, answer, project=project, actor=reader.user)
        except (ValidationError, Refused) as refusal:
            error = _told(refusal)
        else:
            did = "Rulings lifted" if answer.verdict == "abstain" else "Rulings made"
            messages.success(request, f"{did}: {ruled.count:,}. The decisions follow shortly.")
            if ruled.left:
                messages.info(request, f"Passed over: {ruled.left:,}. {WHY_NOT}")
            return redirect(back)
    elif "count" in request.POST:
        error = "The number of episodes has changed, so nothing was decided. Check it, and confirm."
    context = {
        "count": count,
        "left": total - count,
        "why_not": WHY_NOT,
        "ticked": ticked,
        "reasons": rubric.reasons,
        "typed": typed,
        "error": error,
        "back": back,
    }
    return render_tab(request, project, "web/episodes/many.html", context, 400 if error else 200)


@require_POST
def schedule_batch(request: HttpRequest, project_id: UUID, batch_id: UUID) -> HttpResponse:
    batch = customers_batch(request, project_id, batch_id)
    action = request.POST.get("action", "")
    if action in STATES:
        set_state(batch, STATES[action])
        messages.success(request, f"{batch.name} is {batch.state}.")
    elif action in ("urgent", "usual"):
        set_urgent(batch, action == "urgent")
        turn = "goes first" if batch.urgent else "takes its turn"
        messages.success(request, f"{batch.name} {turn}.")
    else:
        return HttpResponseBadRequest("The action is pause, resume, cancel, urgent or usual.")
    return redirect_back(request.POST, reverse("project", args=[project_id]))


def _typed(request: HttpRequest) -> dict[str, Any]:
    form = request.POST
    return {
        "verdict": form.get("verdict"),
        "reasons": form.getlist("reasons"),
        "note": form.get("note", ""),
    }


def _told(error: Exception) -> str:
    if isinstance(error, ValidationError):
        return " ".join(f"Check the {one['loc'][0]}. {one['msg']}." for one in error.errors())
    return " ".join(error.args) if isinstance(error, Refused) else str(error)
