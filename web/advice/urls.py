from django.urls import URLPattern, URLResolver, include, path

from web.advice import pages, saving

of_an_adviser = [
    path("", pages.ranking, name="advice-list"),
    path("captions/", pages.captions, name="advice-captions"),
    path("captions/agreement", pages.agreement, name="advice-agreement"),
    path("episodes/<slug:digest>/", pages.episode, name="advice-episode"),
    path("episodes/<slug:digest>/correct", saving.correct, name="advice-correct"),
    path("files/<str:name>", pages.download, name="advice-file"),
]
of_advice: list[URLPattern | URLResolver] = [
    path("", pages.overview, name="advice"),
    path("proposals/", pages.proposals, name="proposals"),
    path("<uuid:batch_id>/<slug:adviser>/", include(of_an_adviser)),
]
urlpatterns = [path("projects/<uuid:project_id>/advice/", include(of_advice))]
