from datetime import datetime
from uuid import UUID

from django.urls import path
from pydantic import BaseModel
from rest_framework.request import Request

from accounts.queries import notices_for, projects_of, roles_in, user_of
from accounts.rest import route

LATEST_NOTICES = 100


class ProjectRoles(BaseModel):
    id: UUID
    name: str
    roles: list[str]


class Me(BaseModel):
    id: UUID
    name: str
    projects: list[ProjectRoles]


class Notice(BaseModel):
    project: UUID
    kind: str
    text: str
    at: datetime


class Notices(BaseModel):
    notices: list[Notice]


@route("GET", tag="Account")
def me(request: Request) -> Me:
    """Whose token this is, and their roles."""
    user = user_of(request)
    projects = [
        ProjectRoles(id=project.public_id, name=project.name, roles=roles_in(project, user))
        for project in projects_of(user)
    ]
    return Me(id=user.public_id, name=user.username, projects=projects)


@route("GET", tag="Account")
def list_notices(request: Request) -> Notices:
    """The last 100 things that you have been told, newest first."""
    latest = notices_for(user_of(request)).select_related("project")[:LATEST_NOTICES]
    return Notices(
        notices=[
            Notice(project=one.project.public_id, kind=one.kind, text=one.text, at=one.created_at)
            for one in latest
        ]
    )


urlpatterns = [path("me", me, name="api-me"), path("notices", list_notices, name="api-notices")]
