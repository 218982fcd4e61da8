from django.urls import include, path

from web.release import buttons, pages

of_releases = [
    path("", pages.overview, name="release"),
    path("begin", buttons.begin, name="release-begin"),
    path("<uuid:release_id>/", pages.detail, name="release-detail"),
    path("<uuid:release_id>/stop", buttons.stop, name="release-stop"),
    path("<uuid:release_id>/record.json", pages.record, name="release-record"),
    path("<uuid:release_id>/bundle.zip", pages.bundle, name="release-bundle"),
]
urlpatterns = [path("projects/<uuid:project_id>/release/", include(of_releases))]
