"""What a supervisor, a load balancer and Prometheus ask."""

from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from accounts.limits import TooMany, try_token
from accounts.shared import on_redis
from operations.serving.errors import refusal
from operations.serving.metrics import Everything


@require_safe
@never_cache
def health(request: HttpRequest) -> JsonResponse:
    """Always 200. It asks no other service, since restarting this process would mend none."""
    return JsonResponse({"status": "ok"})


@require_safe
@never_cache
def readiness(request: HttpRequest) -> JsonResponse:
    """Fails only without the database. Without Redis, pages still work and jobs stay queued."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    if settings.REDIS_URL and not on_redis(lambda redis: redis.ping()):
        return JsonResponse({"status": "ok", "away": ["redis"]})
    return JsonResponse({"status": "ok", "away": []})


@require_safe
@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    if not (token := settings.KEEPSET_METRICS_TOKEN):
        return refusal(request, 404, "not_found", "Metrics need KEEPSET_METRICS_TOKEN to be set.")
    given = request.headers.get("Authorization", "")
    try:
        if try_token(request, given, lambda: constant_time_compare(given, f"Bearer {token}")):
            body = generate_latest(Everything())
            return HttpResponse(body, content_type=CONTENT_TYPE_PLAIN_0_0_4)
    except TooMany as wait:
        response = refusal(request, 429, "throttled", "Too many wrong tokens.")
        response["Retry-After"] = wait.wait_s
        return response
    response = refusal(request, 401, "not_authenticated", "Send the metrics token as a Bearer.")
    response["WWW-Authenticate"] = "Bearer"
    return response


urlpatterns = [
    path("healthz", health, name="health"),
    path("readyz", readiness, name="readiness"),
    path("metrics", metrics, name="metrics"),
]
