from django.urls import include, path

urlpatterns = [
    path("", include("reports.views")),
    path("", include("accounts.views")),
    path("", include("reviews.views")),
    path("api/v1/", include("accounts.api")),
]
