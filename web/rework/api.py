from uuid import UUID

from django.urls import path
from pydantic import BaseModel, Field
from rest_framework.request import Request

from accounts.rest import route
from batches.readers import Reader
from rubrics.fields import Part
from web.rework.items import Status, WorkItem, items_for, keys_of, summaries_to_list


class WorkWanted(Part):
    status: Status | None = None
    offset: int = Field(0, ge=0, le=10**9)
    limit: int = Field(50, ge=1, le=200)


class WorkList(BaseModel):
    total: int
    episodes: list[WorkItem]


@route("GET", tag="Rework")
def get_rework(request: Request, project_id: UUID, query: WorkWanted) -> WorkList:
    """The episodes that were judged Rework, by name, and how each has fared since."""
    reader = Reader.of(request, project_id)
    summaries = summaries_to_list(reader.project, query.status, reader)
    keys = list(keys_of(summaries)[query.offset : query.offset + query.limit])
    return WorkList(total=summaries.count(), episodes=items_for(keys, reader.project, reader))


urlpatterns = [path("projects/<uuid:project_id>/rework", get_rework, name="api-rework")]
