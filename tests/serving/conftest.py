import pytest

from accounts import counters, shared
from keepset import settings as defaults
from operations.serving import traffic
from tests import needs
from tests.services import Redis


@pytest.fixture(autouse=True)
def fresh_counts(settings, monkeypatch):
    settings.KEEPSET_FAILURES = defaults.KEEPSET_FAILURES
    monkeypatch.setattr(shared, "_away_until", 0)
    counters.alone.cache_clear()
    traffic._unsent.clear()


@pytest.fixture
def redis(settings, monkeypatch):
    needs.program("redis-server")
    monkeypatch.setattr(shared, "LEFT_ALONE_S", 0)
    with Redis() as server:
        settings.REDIS_URL = server.url
        yield server
