import errno
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from threading import Event

import pytest
from django.db import connection, transaction
from django.utils import timezone

from inputs.disk import DISK_FULL
from jobs import actions, groups, pool
from jobs.actions import enqueue
from jobs.locks import lock
from jobs.models import Heartbeat, Job, Queue
from jobs.reading_once import forget_groups_answers, read_once, read_once_per_group
from tests.serving.tasks import task

pytestmark = pytest.mark.django_db(transaction=True)


def written(*writes):
    """The numbers of the writes in each group, and whether it committed."""
    found = groups.write_in_groups(enumerate(writes))
    return [([number for number, _ in group], has_committed) for group, has_committed in found]


@pytest.fixture
def one_group(monkeypatch):
    monkeypatch.setattr(groups, "LONGEST_S", 60)


@task(Queue.DECIDE)
def leave_a_beat(number):
    def write():
        with transaction.atomic():
            Heartbeat.objects.create(name=str(number), at=timezone.now())
            if not number:
                raise ValueError("Zero")

    return write


def beats():
    return sorted(map(int, Heartbeat.objects.values_list("name", flat=True)))


def test_a_failing_write_harms_no_other_in_its_group(monkeypatch):
    monkeypatch.setattr(actions, "TRIES", 1)
    enqueue(leave_a_beat.name, [1, 2, 0, 3], project=1)
    pool.finish(project=1)
    job = Job.objects.get()
    assert (beats(), job.subject, job.due_at) == ([1, 2, 3], 0, None)
    assert job.error == "ValueError: Zero"


def test_a_write_that_catches_a_refusal_does_not_pass_for_committed(one_group):
    def refused():
        with suppress(LookupError), transaction.atomic(savepoint=False):
            raise LookupError

    assert written(leave_a_beat.function(1), refused) == [([0, 1], False)]
    assert beats() == []


@pytest.mark.parametrize(("longest_s", "sizes"), [(60, [3]), (0, [1, 1, 1])])
def test_writes_share_a_commit_until_they_have_held_their_locks_too_long(
    monkeypatch, longest_s, sizes
):
    monkeypatch.setattr(groups, "LONGEST_S", longest_s)
    found = written(*map(leave_a_beat.function, (1, 2, 3)))
    assert ([len(group) for group, _ in found], beats()) == (sizes, [1, 2, 3])


@task(Queue.DECIDE)
def be_interrupted(number):
    def write():
        leave_a_beat.function(number)()
        if number == 2:
            raise KeyboardInterrupt

    return write


def test_ctrl_c_in_a_group_leaves_the_job_of_every_write_that_it_undoes():
    enqueue(be_interrupted.name, [1, 2, 3], project=1)
    with pytest.raises(KeyboardInterrupt):
        pool.drain(Job.objects.all(), {Queue.DECIDE: 1})
    assert {*beats(), *Job.objects.values_list("subject", flat=True)} == {1, 2, 3}


@task(Queue.DECIDE)
def fill_the_disk(_):
    def write():
        raise OSError(errno.ENOSPC, "No space left on device")

    return write


def test_a_full_disk_counts_no_death_against_the_jobs_whose_writes_it_kept_waiting(monkeypatch):
    # They all end before the pool looks, so that their writes wait together.
    monkeypatch.setattr(pool, "PAUSE_S", 20)
    enqueue(fill_the_disk.name, range(actions.MOST_DEATHS + 3), project=1)
    while Job.objects.exclude(due_at=None).exists():
        with suppress(OSError):
            pool.work(Job.objects.all())
    assert set(Job.objects.values_list("error", "failures")) == {(DISK_FULL, 0)}


def test_a_group_adds_each_job_once_and_none_if_it_fails(one_group):
    def ask(*subjects):
        return partial(enqueue, leave_a_beat.name, subjects, project=1)

    assert written(ask(1, 2), ask(2), ask(3)) == [([0, 1, 2], True)]
    assert written(ask(4), leave_a_beat.function(0)) == [([0, 1], False)]
    assert sorted(Job.objects.values_list("subject", flat=True)) == [1, 2, 3]


def test_a_group_shares_only_the_answers_that_are_declared_and_until_it_takes_a_lock(one_group):
    shared, fresh, seen = read_once_per_group(beats), read_once(beats), []

    def look():
        seen.append((shared(), fresh()))

    written(look, leave_a_beat.function(1), look, forget_groups_answers, look)
    assert seen == [([], []), ([], [1]), ([1], [1])]


def test_a_write_that_its_group_undid_is_still_made_when_the_pool_must_stop(one_group, monkeypatch):
    monkeypatch.setattr(pool, "PAUSE_S", 20)
    enqueue(leave_a_beat.name, [0, *range(1, 9)], project=1)
    turns = iter([False, False])
    pool.drain(Job.objects.all(), {Queue.DECIDE: 1}, must_stop=lambda: next(turns, True))
    assert beats() == list(range(1, 9))


@pytest.mark.skipif(connection.vendor == "sqlite", reason="SQLite has one writer at a time")
@pytest.mark.parametrize("dawdle_s", [0, 0.8])
def test_in_a_deadlock_it_is_the_group_that_gives_way(one_group, dawdle_s):
    other_has_one, group_has_one = Event(), Event()

    def other():
        with transaction.atomic():
            lock("thing", 2)
            other_has_one.set()
            assert group_has_one.wait(20)
            lock("thing", 1)
        connection.close()

    def await_the_other():
        group_has_one.set()
        with connection.cursor() as cursor:
            while not cursor.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchall():
                pass
        time.sleep(dawdle_s)

    with ThreadPoolExecutor(1) as thread:
        finished = thread.submit(other)
        assert other_has_one.wait(20)
        writes = partial(lock, "thing", 1), await_the_other, partial(lock, "thing", 2)
        assert written(*writes) == [([0, 1, 2], False)]
        finished.result()
