from dataclasses import dataclass

from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from accounts.models import User
from accounts.queries import notices_for, projects_of, tokens_of, user_of
from contests import payloads
from contests.models import Round
from contests.queries import contests_for
from evaluators.declaring.submitting import OpenModel, open_models
from evaluators.payloads import Standard, standard
from evaluators.queries import BUILDING, has_spending_limit, versions_of
from web.builders.standing import entries_of, seats_of
from web.notices.standing import standing
from web.tabs import page_of

VERSIONS_A_PAGE = 10


@dataclass(frozen=True)
class Offer:
    project: str
    terms: payloads.Contest
    standard: Standard
    models: list[OpenModel]
    is_limited: bool


def building(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    if not (projects := projects_of(user, *BUILDING)):
        raise Http404
    versions = list(versions_of(user).reverse())
    page = page_of(request, versions, VERSIONS_A_PAGE)
    contests = [_offer(one, user) for one in open_contests(user)]
    context = {
        "projects": projects,
        "contests": contests,
        "may_submit": any(one.models for one in contests),
        "seats": seats_of(versions),
        "page": page,
        "versions": [(one, entries_of(one)) for one in page],
        "tokens": tokens_of(user),
        "notices": standing(notices_for(user).filter(builder=user).select_related("project")),
    }
    return render(request, "web/builders/home.html", context)


def open_contests(builder: User) -> QuerySet[Round]:
    """Those that close soonest come first."""
    taking = contests_for(builder).filter(state=Round.State.OPEN, closes_at__gt=timezone.now())
    return taking.order_by("closes_at")


def _offer(contest: Round, builder: User) -> Offer:
    project = contest.rubric.project
    return Offer(
        project=project.name,
        terms=payloads.contest(contest, builder),
        standard=standard(contest.rubric.definition),
        models=open_models(project),
        is_limited=has_spending_limit(project.pk),
    )
