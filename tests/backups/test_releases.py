"""A release goes on after a restore, and after a move to PostgreSQL."""

from django.db import connection

from accounts.actions import OWNER, ensure_user
from audits.models import Release
from audits.release.actions import stop
from tests import daily
from tests.backups.comparing import everything
from tests.delivering import unproved
from tests.installations import Installation


def test_a_release_under_way_is_restored_moved_and_signed(
    world, settings, empty, new_database, started, tmp_path
):
    settings.KEEPSET_HOME = tmp_path / "home"
    settings.KEEPSET_HOME.mkdir()
    unproved.__wrapped__(world)
    daily.begin_release(world)
    here = Installation(settings.KEEPSET_HOME)
    here.database = connection.settings_dict
    here("backup", tmp_path / "backup.tar")

    empty("restore", tmp_path / "backup.tar")
    moved = Installation(empty.home, new_database(started))
    moved("move-to-postgres")
    before, after = everything(here), everything(moved)
    for model in (
        "audits.Release",
        "batches.Delivery",
        "batches.Intake",
        "contests.Round_versions",
    ):
        assert after[model] == before[model] != {}

    with moved.running():
        stop(Release.objects.get(), actor=ensure_user(OWNER))
    assert "Sound" in moved("log", "check")
    moved("export", out := tmp_path / "out", "--format", "bundle")
    said = moved("verify", out / "bundle.zip", "--key", out / "public.pem")
    assert "whole delivery of 30, and the digest matches" in said
