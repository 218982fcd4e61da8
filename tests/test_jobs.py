from contextlib import suppress
from threading import Barrier

import pytest
from django.db import transaction

from jobs import actions, pool
from jobs.actions import owe, task
from jobs.models import Job, Queue

pytestmark = pytest.mark.django_db(transaction=True)
ran = []
together = Barrier(3)


@task(Queue.DECIDE)
def count_down(number):
    ran.append(number)
    if number:
        owe(count_down.name, [number - 1], project=1)


@task(Queue.DECIDE)
def divide(number):
    ran.append(1 / number)


@task(Queue.JUDGE)
def meet(number):
    together.wait(timeout=20)
    ran.append(number)


@pytest.fixture(autouse=True)
def _nothing_has_run():
    ran.clear()


def test_finishing_runs_what_tasks_owe_in_turn_and_leaves_other_projects_long_work():
    owe(count_down.name, [2], project=1)
    owe(meet.name, [9], project=2)
    pool.finish(project=1)
    assert (ran, Job.objects.get().project) == ([2, 1, 0], 2)


def test_nothing_is_owed_for_a_transaction_that_rolls_back():
    with suppress(RuntimeError), transaction.atomic():
        owe(count_down.name, [0], project=1)
        raise RuntimeError
    assert not Job.objects.exists()


def test_judges_work_at_the_same_time():
    owe(meet.name, [1, 2, 3], project=1)
    pool.finish(project=1)
    assert sorted(ran) == [1, 2, 3]


def test_a_failing_job_stops_no_other_and_keeps_its_error(monkeypatch):
    monkeypatch.setattr(actions, "TRIES", 1)
    owe(divide.name, [0, 1], project=1)
    pool.finish(project=1)
    job = Job.objects.get()
    assert (ran, job.due_at, job.error) == ([1], None, "ZeroDivisionError: division by zero")

    actions.retry_failed(project=1)
    assert Job.objects.get().due_at is not None
