"""Counts that lapse. They are in Redis, or while there is none, in this process."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from threading import Lock
from typing import TypeVar

from django.utils.crypto import salted_hmac
from limits.storage import MemoryStorage, RedisStorage, Storage
from redis import Redis

from accounts.shared import on_redis

T = TypeVar("T")
# MemoryStorage can start its timer twice if two threads call it at once.
_lock = Lock()


@dataclass(frozen=True)
class Counter:
    key: str
    life_s: int

    @classmethod
    def of(cls, *names: object, life_s: int) -> "Counter":
        """The counter of these names, hashed, since one may be a password in the wrong box."""
        return cls(salted_hmac("counter", ascii(names), algorithm="sha256").hexdigest(), life_s)

    def add(self, amount: int = 1) -> int:
        return _stored(lambda storage: storage.incr(self.key, self.life_s, amount=amount))

    def read(self) -> int:
        return _stored(lambda storage: storage.get(self.key))

    def lapses_in_s(self) -> int:
        at = _stored(lambda storage: storage.get_expiry(self.key))
        return max(1, math.ceil(at - time.time()))


@cache
def alone() -> Storage:
    return MemoryStorage()


@cache
def _together(redis: Redis) -> Storage:
    return RedisStorage("redis://", redis.connection_pool, key_prefix="keepset:limit")


def _stored(use: Callable[[Storage], T]) -> T:
    if (answer := on_redis(lambda redis: use(_together(redis)))) is not None:
        return answer
    with _lock:
        return use(alone())
