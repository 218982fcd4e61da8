from django.urls import include, path

from web.contests import buttons, pages

of_contests = [
    path("", pages.listing, name="contests"),
    path("new/", pages.new, name="contest-new"),
    path("qualifying/", pages.qualifying_rounds, name="qualifying-rounds"),
    path("save-sealed", buttons.save_sealed, name="save-sealed"),
    path("<uuid:contest_id>/", pages.detail, name="contest"),
    path("<uuid:contest_id>/misses/", pages.misses, name="contest-misses"),
    path("<uuid:contest_id>/certificate/", pages.certificate, name="contest-certificate"),
    path("<uuid:contest_id>/built-in", buttons.enter_built_in, name="contest-built-in"),
    path("<uuid:contest_id>/close", buttons.close, name="contest-close"),
    path("<uuid:contest_id>/cancel", buttons.cancel, name="contest-cancel"),
]
urlpatterns = [path("projects/<uuid:project_id>/contests/", include(of_contests))]
