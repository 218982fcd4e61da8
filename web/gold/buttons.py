"""The gold page's buttons. Each says what it did, or why it did nothing."""

from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_POST

from accounts.models import Project
from accounts.queries import user_of
from batches.access import customers_batch, customers_project
from batches.gold import draw_gold, freeze_finished_prefix
from batches.models import Batch
from batches.order import set_order
from reviews import actions, desk, qualifying
from reviews.experts import Expert, experts_of, is_test_ready, why_no_retest
from reviews.queries import awaiting_more, skips_of
from web.gold.forms import DRAW_ERROR, DrawForm

ORDERS = {
    "worst": "Experts now take the worst first. "
    "Work so chosen never becomes ranking or sealed gold.",
    "random": "Experts now take this batch in random order.",
}
STOPS = {
    "recalled": "The draw stops at a recalled episode: it never becomes gold, and passing over it "
    "would bias the sample. Draw from another batch.",
    "worst_first": "The draw stops at an episode that was taken worst first: later batches still "
    "hold their worst, so passing over it would bias the sample. Draw from another batch.",
}


@require_POST
def draw(request: HttpRequest, project_id: UUID, batch_id: UUID) -> HttpResponse:
    batch, form = customers_batch(request, project_id, batch_id), DrawForm(request.POST)
    if not form.is_valid():
        messages.error(request, DRAW_ERROR)
        return _back_to(batch)
    drawn = draw_gold(batch, form.cleaned_data["count"])
    drew = f"Drew {_episodes(drawn.count)} for experts to label."
    if drawn.stopped_at:
        done = drew if drawn.count else "Nothing was drawn."
        messages.error(request, f"{done} {STOPS[drawn.stopped_at]}")
    elif drawn.count:
        short = " That is all that was left." if drawn.count < form.cleaned_data["count"] else ""
        messages.success(request, f"{drew}{short}")
    else:
        messages.error(
            request,
            "Nothing is left to draw: each episode is drawn, labelled or stopped at a gate.",
        )
    return _back_to(batch)


@require_POST
def freeze(request: HttpRequest, project_id: UUID, batch_id: UUID) -> HttpResponse:
    batch = customers_batch(request, project_id, batch_id)
    if frozen := freeze_finished_prefix(batch, actor=user_of(request)):
        messages.success(request, f"Froze {_episodes(frozen)} as gold.")
    else:
        messages.error(
            request,
            "Nothing to freeze. Gold must be a random draw, so freezing stops at the first "
            "episode of the random order that experts have not settled, or that was recalled.",
        )
    return _back_to(batch)


@require_POST
def order(request: HttpRequest, project_id: UUID, batch_id: UUID) -> HttpResponse:
    batch, chosen = customers_batch(request, project_id, batch_id), request.POST.get("order", "")
    if chosen in ORDERS:
        set_order(batch, worst_first=chosen == "worst")
        messages.success(request, ORDERS[chosen])
    else:
        messages.error(request, "Choose an order: worst first, or random.")
    return _back_to(batch)


@require_POST
def waive(request: HttpRequest, project_id: UUID, expert_id: UUID) -> HttpResponse:
    project = customers_project(request, project_id)
    expert = _expert(project, expert_id)
    if expert.qualified:
        messages.error(request, f"{expert.user} may work already, so there is no test to waive.")
    else:
        qualifying.waive(expert.user, project, actor=user_of(request))
        messages.success(request, f"{expert.user} may work untested. The waiver is on the record.")
    return redirect("gold", project_id)


@require_POST
def retest(request: HttpRequest, project_id: UUID, expert_id: UUID) -> HttpResponse:
    project = customers_project(request, project_id)
    expert = _expert(project, expert_id)
    if why := why_no_retest(expert, test_is_ready=is_test_ready(project)):
        messages.error(request, why)
    else:
        qualifying.enrol(expert.user, project)
        messages.success(request, f"{expert.user} must pass a new test before working again.")
    return redirect("gold", project_id)


@require_POST
def stop_waiting(request: HttpRequest, project_id: UUID) -> HttpResponse:
    if stopped := actions.stop_waiting(awaiting_more(customers_project(request, project_id))):
        messages.success(request, f"Settling {_episodes(stopped)} on the judgments so far.")
    else:
        messages.error(request, "No episode waits for another expert, unless one has it open now.")
    return redirect("gold", project_id)


@require_POST
def put_back(request: HttpRequest, project_id: UUID, skip_id: int | None = None) -> HttpResponse:
    skips = skips_of(customers_project(request, project_id))
    if count := desk.put_back(skips if skip_id is None else skips.filter(pk=skip_id)):
        messages.success(request, f"Put back {count} skip{pluralize(count)}.")
    else:
        messages.error(request, "Nothing to put back: it has been judged or put back meanwhile.")
    return redirect("gold-skipped", project_id)


def _expert(project: Project, expert_id: UUID) -> Expert:
    for expert in experts_of(project):
        if expert.user.public_id == expert_id:
            return expert
    raise Http404


def _episodes(count: int) -> str:
    return f"{count} episode{pluralize(count)}"


def _back_to(batch: Batch) -> HttpResponse:
    rubric = batch.rubric
    return redirect(
        reverse("gold", args=[rubric.project.public_id], query={"rubric": rubric.number})
    )
