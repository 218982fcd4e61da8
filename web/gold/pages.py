"""The gold page, and the pages that its numbers open."""

from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.models import Project
from accounts.queries import user_of
from batches.access import customers_project
from batches.gold import correct_gold
from judgments.actions import Refused
from reviews.models import Agreement, Gold
from reviews.opinions import Opinion
from reviews.queries import awaiting_more, queue_of, skips_of, usable_gold
from rubrics.answers import Answer
from rubrics.models import RubricVersion
from rubrics.queries import rubric_in_use
from web.footage import footage_of
from web.gold import agreement
from web.gold.comparisons import compare_gold, compare_reviews, opinions_by_review
from web.gold.dependants import superseded_gold, usage_of
from web.gold.forms import MOST_DRAWN, CorrectionForm, GoldFilter
from web.gold.pools import count_gold, gold_by_batch, progress_of
from web.gold.roster import roster_of
from web.tabs import page_of, render_tab

LATEST_CORRECTIONS = 3
ROWS = 50
# Each of these has its clips made as the page opens.
PLAYERS = 5


def overview(request: HttpRequest, project_id: UUID) -> HttpResponse:
    project = customers_project(request, project_id)
    if not project.rubrics.exists():
        return render_tab(request, project, "web/gold/nothing.html", {})
    rubric = _rubric(request, project)
    opinions = opinions_by_review(rubric)
    answers = _answers(opinions)
    splits = agreement.splits(answers, rubric.definition)
    roster = roster_of(rubric, opinions.values())
    standards = {one.standard: one for one in project.rubrics.order_by("chosen_at")}
    context = {
        "rubric": rubric,
        "standards": sorted(standards.values(), key=lambda one: one.number),
        "gold_counts": count_gold(rubric),
        "pair_agreement": agreement.pair_agreement(list(answers.values())),
        "splits": splits,
        "most_marked": max((split.marked for split in splits), default=0),
        "roster": roster,
        "slowest_s": max((member.median_s or 0 for member in roster), default=0),
        "batches": gold_by_batch(rubric),
        "most_drawn": MOST_DRAWN,
        "queued": queue_of(project).count(),
        "awaiting": awaiting_more(project).count(),
        "skipped": skips_of(project).count(),
        "corrected": superseded_gold(rubric).count(),
        "corrections": usage_of(superseded_gold(rubric)[:LATEST_CORRECTIONS], rubric),
    }
    return render_tab(request, rubric.project, "web/gold/overview.html", context)


def progress(request: HttpRequest, project_id: UUID) -> HttpResponse:
    """Fetched by the gold page, which then need not wait for a long queue to be counted."""
    rubric = _rubric(request, customers_project(request, project_id))
    return render(request, "web/gold/_progress.html", {"batches": progress_of(rubric)})


def episodes(request: HttpRequest, project_id: UUID) -> HttpResponse:
    rubric = _rubric(request, customers_project(request, project_id))
    form = GoldFilter(request.GET)
    gold = usable_gold(rubric) if form.is_valid() else Gold.objects.none()
    wanted = form.cleaned_data
    agreements = wanted.get("agreement", "").split()
    unsure = [Agreement.MAJORITY, Agreement.SPLIT]
    lookups = {
        "episode__name__icontains": wanted.get("name"),
        "placement__pool": wanted.get("pool"),
        "source": wanted.get("source"),
        "agreement__in": unsure if agreements == ["unsure"] else agreements,
    }
    gold = gold.filter(**{lookup: value for lookup, value in lookups.items() if value})
    gold = gold.select_related("episode", "judgment", "placement").order_by("episode__name", "pk")
    page = page_of(request, gold, ROWS)
    context = {"rubric": rubric, "form": form, "page": page}
    return render_tab(
        request,
        rubric.project,
        "web/gold/episodes.html",
        context,
        status=400 if form.errors else 200,
    )


def split(request: HttpRequest, project_id: UUID) -> HttpResponse:
    rubric = _rubric(request, customers_project(request, project_id))
    reason = rubric.definition.reason(request.GET.get("reason", ""))
    if reason is None:
        raise Http404
    answers = _answers(opinions_by_review(rubric))
    found = (one for one in agreement.splits(answers, rubric.definition) if one.reason == reason)
    reviews = [review for one in found for review in one.reviews]
    page = page_of(request, sorted(reviews, reverse=True), PLAYERS)
    compared = compare_reviews(page, rubric)
    context = {"rubric": rubric, "reason": reason, "page": page, "comparisons": compared}
    return render_tab(request, rubric.project, "web/gold/split.html", context)


def corrections(request: HttpRequest, project_id: UUID) -> HttpResponse:
    rubric = _rubric(request, customers_project(request, project_id))
    wrong = superseded_gold(rubric)
    page = page_of(request, wrong.values_list("pk", flat=True), ROWS)
    rows = usage_of(wrong.filter(pk__in=list(page)), rubric)
    context = {"rubric": rubric, "page": page, "corrections": rows}
    return render_tab(request, rubric.project, "web/gold/corrections.html", context)


def skipped(request: HttpRequest, project_id: UUID) -> HttpResponse:
    project = customers_project(request, project_id)
    skips = skips_of(project).select_related("review__episode", "expert").order_by("-pk")
    page = page_of(request, skips, ROWS)
    footage = footage_of([skip.review.episode for skip in page])
    rows = [(skip, footage[skip.review.episode_id]) for skip in page]
    context = {"rubric": _rubric(request, project), "page": page, "skips": rows}
    return render_tab(request, project, "web/gold/skipped.html", context)


def piece(request: HttpRequest, project_id: UUID, gold_id: int) -> HttpResponse:
    """One piece of gold, and the form that corrects it."""
    project = customers_project(request, project_id)
    this = Gold.objects.filter(episode__project=project, pk=gold_id)
    gold = get_object_or_404(this.select_related("episode", "judgment__rubric", "freeze"))
    rubric = gold.judgment.rubric
    posted = request.POST if request.method == "POST" else None
    form = CorrectionForm(posted, wrong=gold.judgment.answer, rubric=rubric.definition)
    if form.is_valid():
        try:
            correct_gold(gold, form.answer, actor=user_of(request))
        except Refused as refusal:
            form.add_error(None, list(refusal.args))
        else:
            messages.success(request, "Corrected. What relied on the old gold is marked below.")
            return redirect("gold-piece", project_id, gold_id)
    [usage] = usage_of(this, rubric)
    context = {
        "rubric": rubric,
        "gold": gold,
        "comparison": compare_gold(gold),
        "usage": usage,
        "form": form,
    }
    return render_tab(
        request,
        rubric.project,
        "web/gold/piece.html",
        context,
        status=400 if form.is_bound else 200,
    )


def _answers(opinions: dict[int, tuple[Opinion, ...]]) -> dict[int, list[Answer]]:
    return {review: [one.answer for one in heard] for review, heard in opinions.items()}


def _rubric(request: HttpRequest, project: Project) -> RubricVersion:
    """Gold holds under one standard: that of the version asked for, or of the one in use."""
    if asked := request.GET.get("rubric"):
        rubric = next((one for one in project.rubrics.all() if str(one.number) == asked), None)
    else:
        rubric = rubric_in_use(project)
    if rubric is None:
        raise Http404
    return rubric
