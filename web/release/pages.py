from uuid import UUID

from django.http import HttpRequest, HttpResponse

from audits.release.status import releases_of, statement_of
from batches.access import customers_project
from web.tabs import render_tab


def overview(request: HttpRequest, project_id: UUID) -> HttpResponse:
    project = customers_project(request, project_id)
    context = {"statements": list(filter(None, map(statement_of, releases_of(project))))}
    return render_tab(request, project, "web/release/overview.html", context)
