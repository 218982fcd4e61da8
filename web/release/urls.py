from django.urls import include, path

from web.release import pages

of_release = [
    path("", pages.overview, name="release"),
]
urlpatterns = [path("projects/<uuid:project_id>/release/", include(of_release))]
