"""Breaking a deployment at seeded moments while it works, and then checking what it holds."""

import os
import random
import signal
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

import psutil
import psycopg
import redis

from tests.deployment import write_batch
from tests.people import Owner
from tests.services import free_port

PATIENCE_S = 300
VERDICTS = {"good": "keep", "bad": "reject"}
# With these, a recovery takes seconds. The defaults only make it slower.
HASTE = {"KEEPSET_LEASE_S": "6"}
JUDGMENTS = "SELECT id, assignment_id, verdict FROM judgments_judgment"
LOG = 'SELECT "index", md5(envelope) FROM records_record'
OUTCOMES = """
    SELECT episode.description ->> 'instruction', intake.decision_id, (
        SELECT array_agg(ARRAY[id::text, verdict, decided_by]) FROM batches_decision AS one
        WHERE intake_id = intake.id AND recall_id IS NULL
        AND NOT EXISTS (SELECT FROM batches_decision WHERE supersedes_id = one.id)
    ), (
        SELECT count(*) FROM judgments_assignment
        WHERE episode_id = episode.id AND source = 'expert' AND state = 'open'
    ), episode.name
    FROM episodes_episode AS episode LEFT JOIN batches_intake AS intake ON episode_id = episode.id
    WHERE episode.root LIKE '%wave%'
"""


@dataclass
class Findings:
    faults: Counter = field(default_factory=Counter)
    outcomes: Counter = field(default_factory=Counter)
    harms: list = field(default_factory=list)
    judgments: int = 0
    answers_by_http: int = 0
    records: int = 0
    paid_twice: int = 0


class Chaos:
    """`workers` gives each worker's options. `place` makes a folder one that all can read."""

    def __init__(self, deployment, workers, *, seed, place=str):
        self.deployment, self.workers, self.place = deployment, workers, place
        self.draw, self.port = random.Random(seed), free_port()
        self.findings, self.episodes = Findings(), 0
        self.judgments, self.log = set(), set()
        self.kinds = [
            self.kill_a_worker,
            self.kill_a_workers_process,
            self.kill_the_web_server,
            self.restart_postgres,
            self.restart_redis,
            self.deliver_twice,
            self.stop_the_model,
        ]

    def run(self, faults, *, episodes_per_fault):
        """Each fault follows a new wave of episodes, so that every stage has work under way."""
        for name in self.workers:
            self._start_worker(name)
        self._start_web()
        kinds = [self.kinds[n % len(self.kinds)] for n in range(faults)]
        self.draw.shuffle(kinds)
        with Owner(self.deployment, self.port) as owner:
            for kind in kinds:
                while True:
                    owner.submit(self.place(self._wave(episodes_per_fault)))
                    self._until(self._is_working, "a worker to take a job")
                    time.sleep(self.draw.uniform(0, 1 + self.deployment.call_s))
                    self._look()
                    if self._is_working():
                        break
                kind()
                self.findings.faults[kind.__name__] += 1
        self._until(self._is_finished, "the work to end")
        self._check(owner.accepted)
        return self.findings

    def kill_a_worker(self):
        name = self.draw.choice(sorted(self.workers))
        self.deployment.kill(name)
        self._start_worker(name)

    def kill_a_workers_process(self):
        """As when memory runs out. Celery must put another in its place."""
        worker = self.deployment.processes[self.draw.choice(sorted(self.workers))]

        def pooled():
            queues = psutil.Process(worker.pid).children()
            return [one for queue in queues for one in queue.children()]

        self._until(pooled, "a worker to start")
        os.kill(self.draw.choice(pooled()).pid, signal.SIGKILL)

    def kill_the_web_server(self):
        self.deployment.kill("web")
        self._start_web()

    def restart_postgres(self):
        self._restart(self.deployment.postgres.crash, self.deployment.postgres.start)

    def restart_redis(self):
        self._restart(self.deployment.redis.crash, self.deployment.redis.start)

    def stop_the_model(self):
        self._restart(lambda: self.deployment.kill("model"), self.deployment.start_model, 8)

    def deliver_twice(self):
        """A message names no job, so every job that is owed or under way is doubled as well."""
        with redis.Redis.from_url(self.deployment.redis.url) as broker:
            for queue in ("decode", "judge", "decide"):
                for message in broker.lrange(queue, 0, -1):
                    broker.lpush(queue, message)
        columns = "task, subject, project, queue, failures, error"
        self._rows(
            f"INSERT INTO jobs_job ({columns}, due_at) SELECT {columns}, now() FROM jobs_job "
            "RETURNING id"
        )

    def _restart(self, stop, start, longest_s=2):
        stop()
        time.sleep(self.draw.uniform(0.5, longest_s))
        start()

    def _start_worker(self, name):
        self.deployment.start(name, "worker", "--concurrency", 1, *self.workers[name])

    def _start_web(self):
        self.deployment.start("web", "serve", "--port", self.port, "--processes", 1)

    def _wave(self, size):
        tasks = self.draw.choices(["good", "bad", "unsure"], [5, 2, 2], k=size)
        folder = self.deployment.folder / "waves" / f"wave-{self.episodes}"
        self.episodes += size
        return write_batch(folder, tasks, first_seed=1000 + self.episodes)

    def _rows(self, query):
        with psycopg.connect(self.deployment.postgres.url) as database:
            return database.execute(query).fetchall()

    def _is_working(self):
        return self._rows("SELECT FROM jobs_job WHERE holder <> '' AND due_at > now() LIMIT 1")

    def _is_finished(self):
        return not self._rows("SELECT FROM jobs_job WHERE due_at IS NOT NULL LIMIT 1")

    def _until(self, is_so, what):
        deadline = time.monotonic() + PATIENCE_S
        while time.monotonic() < deadline:
            with suppress(psutil.NoSuchProcess):
                if is_so():
                    return
            time.sleep(0.1)
        jobs = self._rows("SELECT task, holder, due_at, error FROM jobs_job LIMIT 20")
        raise TimeoutError(f"Waited too long for {what}.\n{jobs}\n{self.deployment.logs()}")

    def _look(self):
        """Whatever could once be read must still be there at the end."""
        self.judgments |= set(self._rows(JUDGMENTS))
        self.log |= set(self._rows(LOG))

    def _check(self, accepted):
        found, harm = self.findings, self.findings.harms.append
        for row in self._rows("SELECT task, error FROM jobs_job"):
            harm(f"A job has stopped: {row}")
        outcomes = self._rows(OUTCOMES)
        if len(outcomes) != self.episodes:
            harm(f"{self.episodes} episodes were submitted, and {len(outcomes)} are there.")
        for task, named, current, waiting, name in outcomes:
            (pk, verdict, by), *others = current or [(None, None, "waiting")]
            found.outcomes[by] += 1
            if others or waiting != (pk is None) or str(named) != str(pk):
                harm(f"{name} has the decisions {current}, and {waiting} waiting assignments.")
            # A fault must not pass for a model's abstention, and so cost an expert's time.
            if task in VERDICTS and (verdict, by) != (VERDICTS[task], "panel"):
                harm(f"{name} is {task}, and ended as {verdict}, {by}.")

        judgments, log = set(self._rows(JUDGMENTS)), set(self._rows(LOG))
        answered = self._rows(
            "SELECT public_id::text FROM judgments_assignment AS asked "
            "JOIN judgments_judgment ON assignment_id = asked.id"
        )
        for lost in (self.judgments - judgments) | (set(accepted) - {one for (one,) in answered}):
            harm(f"A judgment was lost: {lost}")
        if self.log - log or sorted(index for index, _ in log) != list(range(len(log))):
            harm("The log has a gap or a fork.")
        if self.deployment.command("log", "check").wait():
            harm(self.deployment.log("operator"))

        found.judgments, found.records = len(judgments), len(log)
        found.answers_by_http = len(accepted)
        [(found.paid_twice,)] = self._rows(
            "SELECT count(*) - count(DISTINCT (scope, request)) FROM evaluators_call "
            "WHERE error = ''"
        )
