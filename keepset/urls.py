from django.urls import include, path, re_path
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerView

from accounts.rest import nowhere

handler500 = "keepset.web.errors.server_error"
urlpatterns = [
    path("", include("keepset.web.probes")),
    path("", include("reports.views")),
    path("", include("reports.start.pages")),
    path("", include("reports.footage")),
    path("", include("reports.player")),
    path("", include("reports.episodes.urls")),
    path("", include("reports.advice.urls")),
    path("", include("reports.exports.pages")),
    path("", include("reports.rework.urls")),
    path("", include("reports.gold.urls")),
    path("", include("reports.contests.urls")),
    path("", include("reports.audits.urls")),
    path("", include("reports.rubric.pages")),
    path("", include("reports.people.pages")),
    path("", include("reports.webhooks.pages")),
    path("", include("accounts.views")),
    path("api/v1/", include("reports.webhooks.api")),
    path("", include("reviews.views")),
    path("api/v1/", include("accounts.api")),
    path("api/v1/", include("evaluators.api")),
    path("api/v1/", include("evaluators.media")),
    path("api/v1/", include("contests.api")),
    path("api/v1/", include("audits.api")),
    path("api/v1/", include("reports.start.api")),
    path("api/v1/", include("reports.exports.api")),
    path("api/v1/openapi.json", SpectacularJSONAPIView.as_view(), name="api-schema"),
    path("api/v1/", SpectacularSwaggerView.as_view(url_name="api-schema"), name="api-docs"),
    re_path("^api/v1/.", nowhere, name="api-nowhere"),
]
