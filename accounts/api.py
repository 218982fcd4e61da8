from django.urls import path
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.queries import projects_of, roles_in, user_of


@api_view(["GET"])
def me(request: Request) -> Response:
    user = user_of(request)
    projects = [
        {"id": project.public_id, "name": project.name, "roles": roles_in(project, user)}
        for project in projects_of(user)
    ]
    return Response({"id": user.public_id, "name": user.username, "projects": projects})


urlpatterns = [path("me", me, name="api-me")]
