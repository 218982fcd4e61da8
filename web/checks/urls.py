from django.urls import path

from web.checks import api, pages

urlpatterns = [
    path("projects/<uuid:project_id>/checks/", pages.checks, name="checks"),
    path("projects/<uuid:project_id>/checks/<slug:check>/", pages.tune_check, name="tune"),
    path("api/v1/projects/<uuid:project_id>/checks", api.read_checks, name="api-checks"),
]
