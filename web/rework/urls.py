from django.urls import include, path

from web.rework import pages

of_a_project = [
    path("rework/", pages.listing, name="rework"),
    path("rework/rework.<slug:suffix>", pages.download, name="rework-file"),
    path("rework/confirm", pages.confirm_many, name="rework-confirm"),
    path("episodes/<slug:digest>/fix/", pages.fix, name="fix"),
]
urlpatterns = [
    path("projects/<uuid:project_id>/", include(of_a_project)),
    path("api/v1/", include("web.rework.api")),
]
