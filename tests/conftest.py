import pytest
from hypothesis import settings

from accounts.models import Organisation, Project
from evaluators.builtin import KINDS
from evaluators.queries import runnable
from tests.world import Scripted, World

pytest_plugins = ["tests.records.flushing"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture
def project(db):
    return Project.objects.create(
        organisation=Organisation.objects.create(name="lab"), name="cups", draw_key="0" * 64
    )


@pytest.fixture
def world(transactional_db, tmp_path, monkeypatch):
    monkeypatch.setitem(KINDS, "scripted", Scripted)
    runnable.cache_clear()
    return World(tmp_path)
