from uuid import UUID

from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import include, path

from accounts.models import Role
from accounts.queries import notices_for, projects_of, roles_in, user_of
from batches.models import Batch
from batches.queries import unreplaced_intakes
from exports.decisions import decisions_csv
from exports.files import bundle_response, text_response
from records.keys import public_pem
from reviews.queries import queue_of
from web.builders.home import building
from web.notices.buttons import dismiss, when_silent
from web.notices.standing import standing
from web.overview.pages import project_page


def home(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    rows = [
        {"project": project, "roles": roles_in(project, user), "waiting": queue_of(project).count}
        for project in projects_of(user)
    ]
    if rows and not projects_of(user, Role.CUSTOMER, Role.EXPERT).exists():
        return building(request)
    context = {"rows": rows, "notices": standing(notices_for(user).filter(builder=user))}
    return render(request, "web/home.html", context)


def decisions(request: HttpRequest, batch_id: UUID) -> FileResponse:
    intakes = unreplaced_intakes(_access_batch(request, batch_id))
    return text_response("".join(decisions_csv(intakes)), "decisions.csv")


def bundle(request: HttpRequest, batch_id: UUID) -> FileResponse:
    batch = _access_batch(request, batch_id)
    return bundle_response(unreplaced_intakes(batch), batch.rubric.project)


def public_key(request: HttpRequest) -> FileResponse:
    return text_response(public_pem().decode(), "public.pem")


def _access_batch(request: HttpRequest, batch_id: UUID) -> Batch:
    theirs = projects_of(user_of(request), Role.CUSTOMER)
    return get_object_or_404(Batch, rubric__project__in=theirs, public_id=batch_id)


urlpatterns = [
    path("", home, name="home"),
    path("projects/<uuid:project_id>/", project_page, name="project"),
    path("", include("web.overview.pages")),
    path("", include("web.checks.urls")),
    path("building/", include("web.builders.urls")),
    path("", include("web.release.urls")),
    path("batches/<uuid:batch_id>/decisions.csv", decisions, name="decisions"),
    path("batches/<uuid:batch_id>/bundle.zip", bundle, name="bundle"),
    path(
        "projects/<uuid:project_id>/batches/<uuid:batch_id>/when-silent",
        when_silent,
        name="when-silent",
    ),
    path("notices/<int:notice_id>/dismiss", dismiss, name="dismiss"),
    path("public.pem", public_key, name="public-key"),
]
