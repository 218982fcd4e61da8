"""Requests and their durations, added up in Redis across all web processes and machines."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate
from threading import Lock
from typing import cast

from django.conf import settings
from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily, Metric
from redis import Redis

from accounts.shared import on_redis

KEY = "keepset:traffic"
BOUNDS_S = ("0.01", "0.025", "0.05", "0.1", "0.25", "0.5", "1.0", "2.5", "5.0", "10.0", "+Inf")
# What Redis has yet to be sent. With no Redis there is one process, and this is everything.
_unsent: Counter[str] = Counter()
_lock = Lock()


def count(route: str, method: str, status: int, seconds: float) -> None:
    bound = next(bound for bound in BOUNDS_S if seconds <= float(bound))
    with _lock:
        _unsent[f"requests {route} {method} {status}"] += 1
        _unsent[f"durations {route} {bound}"] += 1
        _unsent[f"durations {route} microseconds"] += round(seconds * 1e6)
    on_redis(_send)


def families() -> Iterator[Metric]:
    requests = CounterMetricFamily(
        "keepset_http_requests", "Requests answered.", labels=["route", "method", "status"]
    )
    durations = HistogramMetricFamily(
        "keepset_http_request_seconds", "Time until an answer began.", labels=["route"]
    )
    by_route: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for field, total in sorted(_totals().items()):
        kind, route, *rest = field.split()
        if kind == "requests":
            requests.add_metric([route, *rest], total)
        else:
            by_route[route][rest[0]] = total
    for route, counts in by_route.items():
        within = accumulate(counts[bound] for bound in BOUNDS_S)
        buckets = list(zip(BOUNDS_S, within, strict=True))
        durations.add_metric([route], buckets, counts["microseconds"] / 1e6)
    yield from (requests, durations)


def _totals() -> dict[str, int]:
    """All processes' counts. Empty while Redis is away, since one's would look like a reset."""
    if not settings.REDIS_URL:
        with _lock:
            return dict(_unsent)
    on_redis(_send)
    stored = on_redis(lambda redis: cast(dict[bytes, bytes], redis.hgetall(KEY))) or {}
    return {field.decode(): int(total) for field, total in stored.items()}


def _send(redis: Redis) -> None:
    with _lock:
        news = _unsent.copy()
        _unsent.clear()
    try:
        together = redis.pipeline()
        for field, more in news.items():
            together.hincrby(KEY, field, more)
        together.execute()
    except Exception:
        with _lock:
            _unsent.update(news)
        raise
