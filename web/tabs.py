"""The pages of a project, arranged in tabs by what its customers come to do."""

from dataclasses import dataclass
from typing import Any

from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from accounts.models import Project
from accounts.queries import notices_for, roles_in, user_of
from web.notices.standing import standing


@dataclass(frozen=True)
class Tab:
    label: str
    # Labels by route. Each route takes the project's id and nothing else. The tab opens the first.
    pages: dict[str, str]
    # The query parameter that stays as one moves between its pages.
    keeps: str = ""


@dataclass(frozen=True)
class Link:
    label: str
    url: str
    is_current: bool


TABS = (
    Tab(
        "Overview",
        {
            "project": "Status",
            "causes": "Failure reasons",
            "losses": "Hours lost",
            "claims": "Dataset’s labels",
        },
        keeps="batch",
    ),
    Tab("Episodes", {"episodes": "All episodes", "rework": "Rework"}),
    Tab(
        "Review",
        {
            "gold": "Gold",
            "gold-corrections": "Corrections",
            "gold-skipped": "Skipped",
        },
        keeps="rubric",
    ),
    Tab(
        "Automation",
        {
            "evaluators": "Evaluators",
            "advice": "Advice",
            "contests": "Contests",
            "audits": "Audits",
        },
    ),
    Tab("Deliver", {"exports": "Export", "release": "Release"}),
)
SETTINGS = Tab(
    "Settings", {"rubric": "Rubric", "checks": "Checks", "people": "People", "webhooks": "Webhooks"}
)
TAB_OF = {route: tab for tab in (*TABS, SETTINGS) for route in tab.pages}


def render_tab(
    request: HttpRequest,
    project: Project,
    template: str,
    context: dict[str, Any],
    status: int = 200,
) -> HttpResponse:
    """Render a template that extends `web/tabs.html`.

    A page that no tab lists lies under the one that its template's folder names.
    """
    route = request.resolver_match and request.resolver_match.url_name
    here = next(one for one in (route, template.split("/")[1], "project") if one in TAB_OF)
    frame = {
        "project": project,
        "roles": roles_in(project, user_of(request)),
        "notices": standing(project.notices.all() & notices_for(user_of(request))),
        **_links(request, project, str(here)),
    }
    return render(request, template, frame | context, status=status)


def _links(request: HttpRequest, project: Project, here: str) -> dict[str, Any]:
    current = TAB_OF[here]
    kept = {current.keeps: value} if (value := request.GET.get(current.keeps)) else {}

    def to_tab(tab: Tab) -> Link:
        url = reverse(next(iter(tab.pages)), args=[project.public_id])
        return Link(tab.label, url, tab is current)

    pages = {
        route: Link(label, reverse(route, args=[project.public_id], query=kept), route == here)
        for route, label in current.pages.items()
    }
    return {
        "tabs": [to_tab(tab) for tab in TABS],
        "settings_tab": to_tab(SETTINGS),
        "tab_label": current.label,
        "tab_pages": pages.values(),
        "tab_page": pages[here],
    }


def page_of(request: HttpRequest, items: Any, per_page: int) -> "Page[Any]":
    """The page that the query string asks for, as `web/pager.html` shows it."""
    return Paginator(items, per_page).get_page(request.GET.get("page"))
