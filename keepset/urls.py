from django.urls import include, path

urlpatterns = [
    path("", include("reports.views")),
    path("", include("reports.footage")),
    path("", include("reports.gold.urls")),
    path("", include("accounts.views")),
    path("", include("reviews.views")),
    path("api/v1/", include("accounts.api")),
]
