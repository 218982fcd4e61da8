from uuid import UUID

from django.shortcuts import get_object_or_404
from pydantic import BaseModel
from rest_framework.request import Request

from accounts.rest import route
from batches.access import customers_project
from batches.queries import batches_of
from web.checks.report import ChecksReport, report_of
from web.overview.scope import Scope


class ChecksQuery(BaseModel, extra="forbid"):
    batch: UUID | None = None


@route("GET", tag="Episodes")
def read_checks(request: Request, project_id: UUID, query: ChecksQuery) -> ChecksReport:
    """Each check's flagged episodes, tuning and precision against experts, and the rig's habits."""
    project = customers_project(request, project_id)
    batch = get_object_or_404(batches_of(project), public_id=query.batch) if query.batch else None
    return report_of(Scope(project, batch))
