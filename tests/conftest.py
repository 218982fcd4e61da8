import gc

import pytest
from hypothesis import settings

from accounts.models import Organisation, Project
from checks.assess import assess
from evaluators.builtin import KINDS
from evaluators.queries import runnable
from tests.world import Scripted, World

pytest_plugins = ["tests.records.flushing"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")
assessed = {}


def pytest_collection_finish():
    # What is imported lives to the end, so collecting garbage need not walk it.
    gc.freeze()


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
    runnable.cache_clear()
    return World(tmp_path)
