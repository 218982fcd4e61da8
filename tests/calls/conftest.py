import os

import pytest

from evaluators.calls.caller import ModelCaller
from evaluators.calls.ledger import MemoryLedger
from tests.calls.asking import KEEP
from tests.model_server import ModelServer


@pytest.fixture(autouse=True)
def apart(monkeypatch):
    """No test sees this machine's keys or another test's limits, or waits long to retry."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_")):
            monkeypatch.delenv(name)
    monkeypatch.setattr("evaluators.calls.providers._providers", {})
    monkeypatch.setattr("evaluators.calls.caller.FIRST_BACKOFF_S", 0.001)


@pytest.fixture(params=["openai", "anthropic"])
def api(request):
    return request.param


@pytest.fixture
def server():
    with ModelServer(lambda _: KEEP) as server:
        yield server


@pytest.fixture
def caller():
    return ModelCaller(MemoryLedger())
