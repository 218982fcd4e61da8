"""Real Celery workers for the tests that drive a world: `python -m tests.workers` is one.

With KEEPSET_TEST_REDIS_URL and DATABASE_URL set, no job runs in the tests' own process.
"""

import inspect
import os
import subprocess
import sys

import pytest

REDIS_URL = os.environ.get("KEEPSET_TEST_REDIS_URL", "")


@pytest.fixture(scope="session")
def celery_workers(django_db_setup):
    from django.conf import settings
    from django.db import connection

    server = os.environ["DATABASE_URL"].rpartition("/")[0]
    variables = {
        "DJANGO_SETTINGS_MODULE": "keepset.settings",
        "DATABASE_URL": f"{server}/{connection.settings_dict['NAME']}",
        "REDIS_URL": REDIS_URL,
        "KEEPSET_HOME": str(settings.KEEPSET_HOME),
    }
    with subprocess.Popen([sys.executable, "-m", __name__], env=os.environ | variables) as worker:
        yield worker
        worker.terminate()


@pytest.fixture(autouse=True)
def on_real_workers(request):
    if not (REDIS_URL and "world" in request.fixturenames):
        return
    if "monkeypatch" in inspect.signature(request.function).parameters:
        pytest.skip("its patches do not reach other processes")
    assert request.getfixturevalue("celery_workers").poll() is None
    request.getfixturevalue("settings").REDIS_URL = REDIS_URL


def main():
    import django
    from django.conf import settings

    django.setup()
    from evaluators.builtin import KINDS
    from jobs import pool
    from jobs.models import Queue
    from operations.workers import work
    from tests.world import Scripted

    KINDS["scripted"] = Scripted
    # A test sweeps when it settles, and empties the tables when it ends.
    settings.KEEPSET_SWEEPS = []
    settings.KEEPSET_UNDO_S = settings.KEEPSET_REPLAY_DELAY_S = 0
    pool.WORKERS_PAUSE_S = 0.05
    work(dict.fromkeys(Queue.values, 1))


if __name__ == "__main__":
    main()
