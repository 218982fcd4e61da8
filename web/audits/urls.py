from django.urls import include, path

from web.audits import pages

of_audits = [
    path("", pages.overview, name="audits"),
    path("panels/<uuid:contest_id>/misses/", pages.misses, name="audit-misses"),
    path("misses/<int:evidence_id>/", pages.miss, name="audit-miss"),
    path("alarms/<uuid:alarm_id>/", pages.alarm, name="alarm"),
    path("alarms/<uuid:alarm_id>/recalled.csv", pages.recalled, name="alarm-recalled"),
    path("batches/<uuid:batch_id>/gates/", pages.gates, name="audit-gates"),
]
urlpatterns = [path("projects/<uuid:project_id>/audits/", include(of_audits))]
