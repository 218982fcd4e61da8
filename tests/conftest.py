import gc
import hashlib
import os
import shutil
from copy import deepcopy
from functools import partial

import pytest
from django.contrib.contenttypes.management import create_contenttypes
from django.db import connection
from django.db.models.signals import post_migrate
from hypothesis import settings

from accounts.models import Organisation, Project
from checks.assess import assess
from checks.measure import measure
from checks.queries import _reassessed
from episodes.formats.checksums import checksums_given
from evaluators.builtin import KINDS
from evaluators.queries import runnable
from jobs import pool
from tests import patches
from tests.world import Scripted, World

pytest_plugins = ["tests.one_writer", "tests.records.flushing", "tests.workers"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")
summed, measured, assessed = {}, {}, {}

# A path like `a/b` that does not exist is looked for on the Hub, which no test may reach.
if not os.environ.get("KEEPSET_TEST_DINOV2"):
    os.environ.update(HF_HUB_OFFLINE="1", HF_ENDPOINT="http://127.0.0.1:9")
os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_IMPLICIT_TOKEN="1")

# Keepset reads neither table, and Django would fill both again after every transactional test.
post_migrate.disconnect(create_contenttypes)
post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")


def pytest_collection_modifyitems(items):
    # Left to the end, one long test would keep every other worker waiting.
    items.sort(key=lambda item: not item.get_closest_marker("long"))


def pytest_collection_finish():
    # What is imported lives to the end, so collecting garbage need not walk it.
    gc.freeze()


def measure_once(episode, read=None):
    """Every world holds the same few videos."""
    files = [episode.root / part.path for part in episode.parts()]
    if not all(file.is_file() for file in files):
        return measure(episode)
    described = episode.model_dump_json()
    key = (described, *(hashlib.sha256(file.read_bytes()).digest() for file in files))
    if key not in measured:
        measured[key] = measure(episode)
    return measured[key]


def checksums_once(world, digests, episode):
    if world.is_patched():
        return checksums_given(digests, episode)
    key = (episode.model_dump_json(), *digests.values())
    if not summed.get(key):
        summed[key] = checksums_given(digests, episode)
    return deepcopy(summed[key])


def assess_once(measurements):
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
def world(transactional_db, tmp_path_factory, monkeypatch):
    before = patches.in_force()
    monkeypatch.setitem(KINDS, "scripted", Scripted)
    monkeypatch.setattr("checks.workers.measure", measure_once)
    monkeypatch.setattr("checks.workers.assess", assess_once)
    # Scripted evaluators wait on nothing, so more threads would only queue for the database.
    monkeypatch.setattr(pool, "THREADS", dict.fromkeys(pool.THREADS, 1))
    # Every world counts its ids from 1, so what is cached by id must go.
    if connection.vendor == "sqlite":
        connection.cursor().execute("DELETE FROM sqlite_sequence")
    runnable.cache_clear()
    _reassessed.cache_clear()
    # The database says where episodes lie, so a snapshot fits only the folder that it was taken in.
    folder = tmp_path_factory.getbasetemp() / "world"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    world = World(folder, is_patched=lambda: patches.in_force() != ours)
    monkeypatch.setattr("episodes.drafts.checksums_given", partial(checksums_once, world))
    ours = patches.in_force() - before
    return world


@pytest.fixture
def queued_votes(monkeypatch):
    """Scripted seats vote in jobs of their own, as those that call a model do."""
    monkeypatch.setattr("batches.voting.answer_at_once", lambda *_: None)
