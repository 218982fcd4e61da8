import math
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from functools import partial
from itertools import chain
from threading import Barrier, Event

import psycopg
import pytest
from django.db import OperationalError, connection, transaction
from django.utils import timezone

from jobs import actions, cores, pool
from jobs.actions import Later, enqueue
from jobs.heartbeats import is_our_turn
from jobs.leases import Holder
from jobs.models import Job, Queue
from tests.serving.tasks import task

pytestmark = pytest.mark.django_db(transaction=True)
ran = []
together, noticed = Barrier(3), Event()


@task(Queue.DECIDE)
def count_down(number):
    ran.append(number)
    if number:
        enqueue(count_down.name, [number - 1], project=1)


@task(Queue.DECIDE)
def divide(number):
    ran.append(1 / number)


@task(Queue.JUDGE)
def meet(number):
    together.wait(timeout=20)
    ran.append(number)


@task(Queue.DECIDE)
def nap(number):
    time.sleep(0.1)
    ran.append(number)


@pytest.fixture(autouse=True)
def _nothing_has_run():
    ran.clear()


def test_finishing_runs_what_tasks_owe_in_turn_and_leaves_other_projects_long_work():
    enqueue(count_down.name, [2], project=1)
    enqueue(meet.name, [9], project=2)
    pool.finish(project=1)
    assert (ran, Job.objects.get().project) == ([2, 1, 0], 2)


def test_nothing_is_owed_for_a_transaction_that_rolls_back():
    with suppress(RuntimeError), transaction.atomic():
        enqueue(count_down.name, [0], project=1)
        raise RuntimeError
    assert not Job.objects.exists()


def test_judges_work_at_the_same_time():
    enqueue(meet.name, [1, 2, 3], project=1)
    pool.finish(project=1)
    assert sorted(ran) == [1, 2, 3]


def test_a_failing_job_stops_no_other_and_keeps_its_error(monkeypatch):
    monkeypatch.setattr(actions, "TRIES", 1)
    enqueue(divide.name, [0, 1], project=1)
    pool.finish(project=1)
    job = Job.objects.get()
    assert (ran, job.due_at, job.error) == ([1], None, "ZeroDivisionError: division by zero")

    actions.retry_failed(project=1)
    assert Job.objects.get().due_at is not None


def subjects(jobs):
    return [job.subject for job in jobs]


def test_projects_take_turns_however_much_one_owes():
    enqueue(meet.name, range(100, 150), project=1)
    enqueue(meet.name, [200], project=2)
    enqueue(meet.name, [300, 301, 302], project=3)
    holder = Holder(Job.objects.all())
    turns = [subjects(holder.take(Queue.JUDGE, 2)) for _ in range(5)]
    assert turns == [[100, 101], [200], [300, 301], [102, 103], [302]]


def test_holders_at_once_share_no_job():
    enqueue(meet.name, range(200), project=1)

    def take_all(_):
        holder, taken = Holder(Job.objects.all()), []
        while jobs := holder.take(Queue.JUDGE, 3):
            taken += subjects(jobs)
        connection.close()
        return taken

    with ThreadPoolExecutor(4) as threads:
        assert sorted(chain(*threads.map(take_all, range(4)))) == list(range(200))


def test_a_job_passes_on_once_its_lease_has_ended_and_not_while_it_is_renewed(settings):
    settings.KEEPSET_LEASE_S = 0
    enqueue(meet.name, [1, 2], project=1)
    first = Holder(Job.objects.all())
    kept, _ = first.take(Queue.JUDGE, 2)
    first._lease, first._renewed_at = timedelta(minutes=1), -math.inf
    first.renew([kept.pk])
    assert subjects(Holder(Job.objects.all()).take(Queue.JUDGE, 2)) == [2]


def test_a_job_that_ends_every_process_that_runs_it_is_stopped_and_named():
    enqueue(count_down.name, [0], project=1)
    Job.objects.update(holder="dead", deaths=actions.MOST_DEATHS)
    pool.finish(project=1)
    assert (ran, Job.objects.get().due_at) == ([], None)
    assert "count_down died, 9 times" in Job.objects.get().error


@task(Queue.DECIDE)
def be_away(kind):
    if kind:
        raise Later("Its model is away.")
    raise OperationalError from psycopg.errors.AdminShutdown()


@pytest.mark.parametrize("kind", [0, 1])
def test_an_outage_uses_up_none_of_a_jobs_tries(kind):
    enqueue(be_away.name, [kind], project=1)
    for _ in range(actions.TRIES + 1):
        assert not actions.attempt(Job.objects.get())
    assert Job.objects.exclude(due_at=None).get().failures == 0


def test_a_worker_that_is_told_to_stop_finishes_what_it_began_and_gives_back_the_rest():
    enqueue(nap.name, range(20), project=1)
    pool.drain(Job.objects.all(), {Queue.DECIDE: 1}, must_stop=lambda: bool(ran))
    left = Job.objects.filter(holder="", due_at__lte=timezone.now()).order_by("pk")
    assert subjects(left)
    assert ran + subjects(left) == list(range(20))


def test_a_shared_chore_falls_to_one_worker_in_each_period():
    assert [is_our_turn("sweep", every_s=every_s) for every_s in (60, 60, 0)] == [True, False, True]


@task(Queue.DECIDE)
def be_overtaken(succeeds):
    """Its lease ends while it runs, and another worker takes the job."""
    Job.objects.update(holder="another", due_at=timezone.now() + timedelta(hours=1))
    if not succeeds:
        raise Later("Its model is away.")


@pytest.mark.parametrize("succeeds", [0, 1])
def test_a_stalled_worker_leaves_alone_the_job_that_another_now_holds(succeeds):
    enqueue(be_overtaken.name, [succeeds], project=1)
    pool.drain(Job.objects.all(), {Queue.DECIDE: 1})
    assert list(Job.objects.values_list("holder", "error")) == [("another", "")]


@task(Queue.DECIDE)
def stall(number):
    ran.append(number)
    if number == 0:
        Job.objects.update(holder="another", due_at=timezone.now() + timedelta(hours=1))
        assert noticed.wait(20)


def test_a_stalled_worker_begins_none_of_the_jobs_that_it_has_lost(settings, monkeypatch):
    settings.KEEPSET_LEASE_S = 0
    clear = pool._WorkerPool.clear_finished

    def clear_and_tell(shift):
        is_lost = Job.objects.filter(holder="another").exists()
        count = clear(shift)
        if is_lost:
            noticed.set()
        return count

    monkeypatch.setattr(pool._WorkerPool, "clear_finished", clear_and_tell)
    enqueue(stall.name, [0, 1, 2], project=1)
    pool.drain(Job.objects.all(), {Queue.DECIDE: 1})
    assert ran == [0]


def broken_sweep():
    raise ZeroDivisionError


def enqueuing_sweep():
    if not ran:
        enqueue(count_down.name, [0], project=1)


def test_a_sweep_that_raises_stops_no_other_nor_the_work_that_they_find(settings):
    settings.KEEPSET_SWEEPS = [f"{__name__}.broken_sweep", f"{__name__}.enqueuing_sweep"]
    with pytest.raises(ZeroDivisionError):
        pool.finish(project=1)
    assert ran == [0]


def test_a_process_for_arithmetic_is_deaf_to_ctrl_c_from_its_start(settings, monkeypatch):
    """Its own handler comes too late for the imports, which would end in a traceback."""
    settings.KEEPSET_PROCESSES = True
    monkeypatch.setattr(cores, "WORTH_STARTING", 0)
    blocked = partial(signal.pthread_sigmask, signal.SIG_BLOCK)
    try:
        assert (cores.on_any_core(blocked, []), blocked([])) == ({signal.SIGINT}, set())
    finally:
        cores._processes().shutdown()
        cores._processes.cache_clear()


def test_a_call_that_kills_its_process_fails_no_other(settings, monkeypatch):
    settings.KEEPSET_PROCESSES = True
    monkeypatch.setattr(cores, "WORTH_STARTING", 0)
    monkeypatch.setattr(cores, "CORES", 1)
    submit = cores._submit

    def behind_a_fatal_call(function, argument):
        submit(os._exit, 1)
        return submit(function, argument)

    try:
        with monkeypatch.context() as patch:
            patch.setattr(cores, "_submit", behind_a_fatal_call)
            assert cores.on_any_core(abs, -2) == 2
        assert cores.on_any_core(abs, -3) == 3
    finally:
        cores._processes().shutdown()
        cores._processes.cache_clear()
