import gc

import pytest
from hypothesis import settings

from accounts.models import Organisation, Project
from checks.assess import assess
from evaluators.builtin import KINDS
from evaluators.queries import runnable
from jobs import pool
from tests.world import Scripted, World

pytest_plugins = ["tests.records.flushing"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")
assessed = {}


def pytest_collection_finish():
    # What is imported lives to the end, so collecting garbage need not walk it.
    gc.freeze()
    gc.set_threshold(50_000)


def assess_once(measurements):
    """Every world holds the same few videos."""
    key = measurements.model_dump_json()
    if key not in assessed:
        assessed[key] = assess(measurements)
    return assessed[key]


@pytest.fixture
def project(db):
    return Project.objects.create(
        organisation=Organisation.objects.create(name="lab"), name="cups", draw_key="0" * 64
    )


@pytest.fixture
def world(transactional_db, tmp_path, monkeypatch):
    monkeypatch.setitem(KINDS, "scripted", Scripted)
    monkeypatch.setattr("checks.actions.assess", assess_once)
    # Scripted evaluators wait on nothing, so more threads would only queue for the database.
    monkeypatch.setattr(pool, "THREADS", dict.fromkeys(pool.THREADS, 1))
    runnable.cache_clear()
    return World(tmp_path)
