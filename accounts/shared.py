"""Redis, for what web processes count together. Nothing that is kept there has to last."""

import logging
import time
from collections.abc import Callable
from functools import cache
from typing import TypeVar

from django.conf import settings
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

TIMEOUT_S = 0.5
# So that an outage costs one time-out in this long, and not one for each request.
LEFT_ALONE_S = 5
T = TypeVar("T")
logger = logging.getLogger(__name__)
_away_until = 0.0


def on_redis(use: Callable[[Redis], T]) -> T | None:
    """None if there is no Redis, or it does not answer."""
    global _away_until
    if not settings.REDIS_URL or time.monotonic() < _away_until:
        return None
    try:
        return use(_client(settings.REDIS_URL))
    # Celery takes some addresses, such as a sentinel's, that this client calls a ValueError.
    except (RedisError, ValueError) as error:
        _away_until = time.monotonic() + LEFT_ALONE_S
        logger.warning("Redis is away, so this process counts alone: %s", error)
        return None


@cache
def _client(url: str) -> Redis:
    return Redis.from_url(
        url, socket_timeout=TIMEOUT_S, socket_connect_timeout=TIMEOUT_S, retry=Retry(NoBackoff(), 0)
    )
