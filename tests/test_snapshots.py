"""A test gets the same world whether it builds it or restores it, whatever ran before."""

from contextlib import chdir, contextmanager
from datetime import timedelta
from unittest.mock import patch

import pytest
from django.conf import settings
from django.db import connection
from django.test import override_settings
from django.utils import timezone

from accounts.models import Organisation
from jobs.models import Job
from records.keys import signing_key
from tests import snapshots


@pytest.fixture
def build(world):
    """Takes a step in the world as it was at first. `build.times` counts the real builds."""
    if connection.vendor != "sqlite":
        pytest.skip("only SQLite has snapshots")
    signing_key()
    (world.folder / "deleted").touch()
    empty = snapshots.Snapshot(world, None)

    @snapshots.remembered
    def step(world):
        build.times += 1
        (world.folder / "deleted").unlink()
        (world.folder / "made").write_text("made")
        (settings.KEEPSET_HOME / "clip").touch()
        return Job.objects.create(task="intake.advance", subject=1, project=1, queue="decide")

    def build(meanwhile=lambda: None):
        empty.restore(world)
        meanwhile()
        return step(world)

    build.times = 0
    yield build
    (settings.KEEPSET_HOME / "clip").unlink()


@contextmanager
def monkeypatched():
    with pytest.MonkeyPatch.context() as patches:
        patches.setattr(timezone, "now", lambda now=timezone.now: now() + timedelta(days=1))
        yield


@contextmanager
def with_a_variable():
    with pytest.MonkeyPatch.context() as patches:
        patches.setenv("KEEPSET_ANYTHING", "1")
        yield


def test_a_restored_world_has_the_same_rows_files_and_ids(world, build):
    built = build(), snapshots.files_of(world)
    assert (build(), snapshots.files_of(world)) == built
    assert (build.times, Job.objects.get().pk) == (1, 1)


def test_a_world_is_not_shared_across_patches_or_settings(build):
    build()
    for times, change in enumerate(
        [
            monkeypatched(),
            with_a_variable(),
            patch("jobs.actions.TRIES", 1),
            patch.dict("jobs.pool.THREADS", more=1),
            override_settings(ALLOWED_HOSTS=["elsewhere"]),
            chdir(settings.KEEPSET_HOME),
        ],
        start=2,
    ):
        with change:
            build()
        build()
        assert build.times == times


def test_what_a_test_stored_first_is_kept(build):
    build()
    build(lambda: Organisation.objects.create(name="lab"))
    assert Organisation.objects.get().name == "lab"


def test_a_world_is_built_again_once_the_home_has_lost_its_files(build):
    build()
    build((settings.KEEPSET_HOME / "clip").unlink)
    assert (settings.KEEPSET_HOME / "clip").exists()


def test_restored_work_is_as_far_from_its_time_as_when_it_was_built(build):
    built = build()
    [*_, snapshot] = snapshots.taken.values()
    snapshot.at -= timedelta(seconds=10)
    build()
    assert Job.objects.get().due_at - built.due_at >= timedelta(seconds=10)
