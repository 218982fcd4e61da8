"""A full disk gives one message, and loses nothing. SQLite's own page limit stands in for it."""

import errno
import logging
import math
from contextlib import contextmanager

import pytest
from click.testing import CliRunner
from django.db import OperationalError, connection
from django.test import Client
from django.urls import reverse

from accounts.actions import OWNER, ensure_user
from episodes import resuming
from inputs.disk import DISK_FULL
from jobs import pool
from jobs.actions import enqueue
from jobs.models import Job, Queue
from judgments.models import Judgment
from keepset.cli import main
from operations.logs import FullDiskInOneLine
from tests.building import Builder, hold_contest, prepare
from tests.serving.tasks import task

room = []


def fill(*_, **__):
    raise OSError(errno.ENOSPC, "No space left on device", "/secret-folder/film")


@contextmanager
def full_database():
    """For this thread's connection."""
    if connection.vendor != "sqlite":
        pytest.skip("PostgreSQL has no limit on a database's size")
    with connection.cursor() as cursor:
        cursor.execute("VACUUM")
        cursor.execute("PRAGMA max_page_count=1")
    try:
        yield
    finally:
        connection.close()


@task(Queue.DECIDE)
def write(_):
    if not room:
        fill()


def test_a_job_waits_for_room_and_uses_up_no_try(transactional_db, monkeypatch):
    enqueue(write.name, [1], project=1)
    with pytest.raises(OSError, match="No space"):
        pool.finish(project=1)
    assert list(Job.objects.values_list("failures", "error")) == [(0, DISK_FULL)]

    monkeypatch.setattr(f"{__name__}.room", [True])
    monkeypatch.setattr(resuming, "_resumed_at", -math.inf)
    pool.finish(project=1)
    assert not Job.objects.exists()


def test_run_says_that_the_database_is_full_and_later_goes_on(world, monkeypatch):
    names = world.add("good", 8, label="keep,")
    monkeypatch.setattr("keepset.cli.run.boot", lambda **_: None)
    arguments = ["run", str(world.data), "--seed", "1", "--out", str(world.out)]
    with full_database():
        result = CliRunner().invoke(main, arguments)
    assert (result.exit_code, type(result.exception)) == (2, SystemExit)
    assert "Cannot write the database: the disk is full." in result.stderr
    world.run()
    assert {world.decided(name) for name in names} == {("keep", "import")}


def test_a_page_asks_to_be_tried_again(transactional_db):
    client = Client(raise_request_exception=False)
    client.force_login(ensure_user(OWNER))
    form = {"name": "cups", "task": "Stack the cups. " * 20, "template": "teleoperation"}
    with full_database():
        response = client.post(reverse("new-project"), form)
    assert (response.status_code, response.text) == (503, DISK_FULL)
    assert client.post(reverse("new-project"), form).status_code == 302


def test_a_clip_that_does_not_fit_is_not_an_unplayable_episode(world, monkeypatch):
    prepare(world, ranking=2, sealed=8)
    builder = Builder(world, "builder")
    builder.enter(hold_contest(world))
    [assignment] = builder.lease(1)
    monkeypatch.setattr("evaluators.media.clip", fill)
    response = Client(raise_request_exception=False).get(
        assignment["episode"]["cameras"][0]["clip"]
    )
    assert (response.status_code, response.json()["errors"][0]["message"]) == (503, DISK_FULL)
    assert not Judgment.objects.exclude(error="").exists()


def test_the_log_gets_one_line_however_often_it_is_met(db):
    def record_of(error):
        return logging.makeLogRecord({"msg": "%s", "args": (1,), "exc_info": (None, error, None)})

    full, other = OperationalError(), ZeroDivisionError()
    full.__cause__ = OSError(errno.ENOSPC, "No space left on device", "/data/100%.mp4")
    records = [record_of(error) for error in (full, full, other)]
    first, last = filter(FullDiskInOneLine().filter, records)
    assert logging.Formatter().format(first).startswith("Cannot write /data/100%.mp4: the disk")
    assert (first.exc_info, last.exc_info[1]) == (None, other)
