from threading import Event

from jobs import pool
from jobs.actions import enqueue
from jobs.models import Job, Queue
from operations.serving import server
from tests.serving.tasks import task

begun, given_back, done = Event(), Event(), []


@task(Queue.DECIDE)
def slow(subject):
    begun.set()
    assert given_back.wait(30)
    done.append(subject)


def test_on_stopping_the_local_pool_ends_its_job_and_gives_the_rest_back(
    transactional_db, monkeypatch
):
    give_up = pool._WorkerPool.give_up_backlog
    monkeypatch.setattr(
        pool._WorkerPool, "give_up_backlog", lambda s: (give_up(s), given_back.set())
    )
    enqueue(slow.name, [1, 2, 3], project=1)
    threads = server._start_local_work(stopping := Event())
    assert begun.wait(30)
    stopping.set()
    for thread in threads:
        thread.join(30)
    assert done == [1]
    assert set(Job.objects.values_list("subject", "holder")) == {(2, ""), (3, "")}
