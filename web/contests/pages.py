"""The contests page, and the pages under it."""

from uuid import UUID

from django.db.models import Count, Prefetch, Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils import timezone

from accounts.models import Project
from accounts.queries import user_of
from batches.access import customers_project
from batches.automation import batch_of, gold_of
from batches.gold import freeze_finished_prefix
from batches.panels.shortlist import shortlist_of
from contests.absence import absentees, held_entries
from contests.actions import open_contest
from contests.answers import ADVANCE
from contests.certifying import BUILDER_RUN_CAVEAT
from contests.models import Candidate, Panel, Round, Seat
from contests.qualifying import CONCLUDE
from contests.queries import SeatState, newest_of, rounds_covering, seat_state
from contests.validity import void_of
from evaluators.models import EvaluatorVersion
from exports.wording import about_panel, about_round, about_seats, confidence_of, why_not_serving
from inputs.errors import Conflict
from judgments.models import UNANSWERED
from judgments.queries import answers_for, assignments_for
from reviews.models import Agreement, Pool
from web.contests.access import customers_contest, customers_round, rounds_of
from web.contests.chart import chart_of
from web.contests.forms import ContestForm, builders_of, live_batches
from web.contests.leaderboard import Leaderboard
from web.contests.planning import Forecast, forecast
from web.release.panels import describe
from web.tabs import page_of, render_tab

ROWS, LATEST_QUALIFYING = 50, 3
ACTIVE = Q(candidates__withdrawn=False) & ~Q(candidates__state=Candidate.State.VOID)


def listing(request: HttpRequest, project_id: UUID) -> HttpResponse:
    project = customers_project(request, project_id)
    rounds = rounds_of(project).filter(qualifying=False)
    page = page_of(request, rounds.annotate(entries=Count("candidates", filter=ACTIVE)), ROWS)
    context = {
        "page": page,
        "rows": [(contest, batch_of(contest), _seats(contest)) for contest in page],
        "can_open": live_batches(project).exists(),
        "saves_sealed": shortlist_of(project).saves_sealed,
        "qualifying": _qualifying(project)[:LATEST_QUALIFYING],
        "qualifying_count": _qualifying(project).count(),
    }
    return render_tab(request, project, "web/contests/list.html", context)


def qualifying_rounds(request: HttpRequest, project_id: UUID) -> HttpResponse:
    project = customers_project(request, project_id)
    page = page_of(request, _qualifying(project), ROWS)
    return render_tab(request, project, "web/contests/qualifying_rounds.html", {"page": page})


def new(request: HttpRequest, project_id: UUID) -> HttpResponse:
    """The form and the planner. Any POST freezes what experts have finished; `open` opens."""
    project = customers_project(request, project_id)
    if (batch := live_batches(project).first()) is None:
        return redirect("contests", project_id)
    posted = request.POST if "batch" in request.POST else None
    form, admits = ContestForm(posted, project=project, first=batch), True
    if form.is_bound:
        form.full_clean()
        batch = form.cleaned_data.get("batch", batch)
        admits = form.cleaned_data["admits_new_versions"]
    if request.method == "POST":
        freeze_finished_prefix(batch, actor=user_of(request))
    ahead = forecast(batch, timezone.now() if admits else None)
    planned = f"{batch.public_id} {admits}"
    if "open" not in request.POST:
        form.errors.pop("name", None)
    elif form.is_valid() and not ahead.plan.enough and request.POST.get("planned") != planned:
        form.add_error(None, "This choice has too little gold. Read the plan, then open it anyway.")
    elif form.is_valid():
        try:
            contest = open_contest(
                gold_of(batch), rubric=batch.rubric, population=batch.population, **form.terms
            )
        except Conflict as conflict:
            form.add_error(None, str(conflict))
        else:
            return redirect("contest", project_id, contest.public_id)
    context = {"form": form, "forecast": ahead, "planned": planned}
    return render_tab(
        request, project, "web/contests/new.html", context, status=400 if form.errors else 200
    )


def detail(request: HttpRequest, project_id: UUID, contest_id: UUID) -> HttpResponse:
    contest = customers_round(request, project_id, contest_id)
    if contest.qualifying:
        return _qualifying_round(request, contest)
    project, drops = contest.rubric.project, "drops" in request.GET
    entries = contest.candidates.select_related("version__builder").defer("version__weights")
    ahead = _forecast(contest)
    board = Leaderboard(contest, ahead.gold if ahead else ())
    estimates = board.estimates(ahead.plan if ahead else None)
    context = {
        "contest": contest,
        "batch": batch_of(contest),
        "terms": board.answered.terms,
        "board": board,
        "others": entries.exclude(state=Candidate.State.SCORED, withdrawn=False).order_by("pk"),
        "drops": drops,
        "overlap": board.overlap(drops=drops),
        "chart": chart_of(estimates, board.answered.terms.false_accept),
        "forecast": ahead,
        "builders": builders_of(project) if contest.open_to_all else contest.invited.all(),
        "address": request.build_absolute_uri(reverse("home")).rstrip("/"),
        "sealed_asked": assignments_for(ADVANCE, contest.pk).count(),
        "sealed_answered": answers_for(ADVANCE, contest.pk).count(),
        "absent": absentees(contest),
        "held_entries": held_entries(contest),
        "seats": _seats(contest),
        "result": _result(contest),
        "ended": why_not_serving(contest.panel) if contest.state == Round.State.CERTIFIED else "",
    }
    return render_tab(request, project, "web/contests/contest.html", context)


def misses(request: HttpRequest, project_id: UUID, contest_id: UUID) -> HttpResponse:
    """The ranking gold that every candidate named by `of` got wrong."""
    contest = customers_contest(request, project_id, contest_id)
    board, drops = Leaderboard(contest), "drops" in request.GET
    named = set(request.GET.getlist("of"))
    entries = [entry for entry in board.answered.candidates if str(entry.public_id) in named]
    if not entries or len(entries) != len(named):
        raise Http404
    shared = set.intersection(*(board.missed_by(entry, drops=drops) for entry in entries))
    gold = board.answered.gold(Pool.RANKING)
    rows = [
        (gold[i], [board.answers[entry.version.digest][i] for entry in entries])
        for i in sorted(shared, key=lambda i: gold[i].episode.name)
    ]
    page = page_of(request, rows, ROWS)
    context = {"contest": contest, "entries": entries, "drops": drops, "page": page}
    return render_tab(request, contest.rubric.project, "web/contests/misses.html", context)


def certificate(request: HttpRequest, project_id: UUID, contest_id: UUID) -> HttpResponse:
    contest = customers_contest(request, project_id, contest_id)
    panel = get_object_or_404(Panel, round=contest)
    assert contest.record
    recorded, seats = contest.record.statement["predicate"], _seats(contest)
    labelling = recorded["gold"]["labelling"]
    earlier = rounds_covering(contest.rubric, contest.population).filter(pk__lt=contest.pk)
    context = {
        "contest": contest,
        "batch": batch_of(contest),
        "certificate": panel.certificate,
        "recorded": recorded,
        "terms": recorded["terms"],
        "confidence": confidence_of(panel),
        "void": void_of(panel),
        "pooled": contest.rubric.definition.ceilings.pooled,
        "labelling": [(labelling[one], one.label) for one in Agreement if one in labelling],
        "seats": seats,
        "ended": why_not_serving(panel),
        "changes": about_seats(panel),
        "caveat": BUILDER_RUN_CAVEAT if any(seat[0].builder_run for seat in seats) else "",
        "earlier": earlier.count(),
    }
    return render_tab(request, contest.rubric.project, "web/contests/certificate.html", context)


def _qualifying(project: Project) -> QuerySet[Round]:
    seated = Prefetch("panel__seats__version", EvaluatorVersion.objects.only("name"))
    return rounds_of(project).filter(qualifying=True).prefetch_related(seated)


def _qualifying_round(request: HttpRequest, held: Round) -> HttpResponse:
    panel = Panel.objects.filter(round=held).first()
    context = {
        "contest": held,
        "seated": panel and describe(panel),
        "ended": panel and why_not_serving(panel),
        "versions": held.versions.select_related("builder").defer("weights").order_by("pk"),
        "labels": held.gold.count(),
        "owed": assignments_for(CONCLUDE, held.pk).filter(state__in=UNANSWERED).count(),
    }
    return render_tab(request, held.rubric.project, "web/contests/qualifying.html", context)


def _forecast(contest: Round) -> Forecast | None:
    """What closing now would find, until the sealed pool is frozen."""
    if contest.state not in (Round.State.OPEN, Round.State.WAITING):
        return None
    versions = EvaluatorVersion.objects.filter(entries__round=contest, entries__withdrawn=False)
    return forecast(batch_of(contest), newest_of(versions.defer("weights")))


def _seats(contest: Round) -> list[tuple[EvaluatorVersion, SeatState, str]]:
    """Each seat's version, its state and, unless it serves, the reason."""
    seats = Seat.objects.filter(panel__round=contest).select_related("version__builder")
    return [(seat.version, *seat_state(seat)) for seat in seats.order_by("pk")]


def _result(contest: Round) -> list[str]:
    if contest.state == Round.State.CERTIFIED:
        return about_panel(contest.panel)
    return about_round(contest) if contest.record_id else []
