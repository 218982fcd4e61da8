"""A builder at the API, whose evaluator answers by the episode's instruction."""

import hashlib
from datetime import timedelta
from functools import cached_property

from django.test import Client
from django.utils import timezone

from accounts.actions import ensure_user, grant, make_token
from accounts.models import Role
from batches.automation import batch_of, gold_of
from contests.actions import close_contest, open_contest
from reviews.models import Placement

RIGHT = {"good": "keep", "bad": "reject:task_not_completed"}


def prepare(world, *, sessions=False, **pools):
    """Import this many good and this many bad episodes into each pool, and hold no round.

    With `sessions`, each episode so far that has no group is a session of its own.
    """
    named = {
        pool: world.add("good", each, label="keep,")
        + world.add("bad", each, label="reject,task_not_completed")
        for pool, each in pools.items()
    }
    if sessions:
        name_sessions(world)
    world.run(no_round=True)
    for pool, names in named.items():
        Placement.objects.filter(gold__episode__name__in=names).update(pool=pool)
    return world


def name_sessions(world):
    for number, (name, group) in enumerate(world.groups.items()):
        world.groups[name] = group or f"take {number}"


def hold_contest(world, **terms):
    batch = world.batches[0]
    terms = {"name": "Cups", "closes_at": timezone.now() + timedelta(days=1), **terms}
    return open_contest(gold_of(batch), rubric=batch.rubric, population=batch.population, **terms)


def close(world, contest, *builders, **options):
    """Close a contest, and have these builders judge its sealed pool and then the live work."""
    close_contest(contest, gold_of(batch_of(contest)), **options)
    world.settle()
    while sum(builder.work() for builder in builders):
        world.settle()
    contest.refresh_from_db()


class Builder:
    def __init__(self, world, name="builder", **says):
        self.world, self.user = world, ensure_user(name)
        grant(self.user, [Role.BUILDER], project=world.project)
        self.token = make_token("test", actor=self.user)
        self.says, self.heard = RIGHT | says, []
        self.digest = self.register(name).json()["digest"]

    def __getstate__(self):
        """A copy has a client of its own, which has heard nothing."""
        return {name: one for name, one in vars(self).items() if name != "client"} | {"heard": []}

    @cached_property
    def client(self):
        return Client(headers={"Authorization": f"Bearer {self.token}"})

    def get(self, path):
        self.heard.append(self.client.get(path if "//" in path else f"/api/v1/{path}"))
        return self.heard[-1]

    def post(self, path, **body):
        self.heard.append(self.client.post(f"/api/v1/{path}", body, "application/json"))
        return self.heard[-1]

    def register(self, code, **more):
        body = {"name": self.user.username, "code": hashlib.sha256(code.encode()).hexdigest()}
        return self.post("versions/register", project=self.world.project.public_id, **body | more)

    def enter(self, contest, **more):
        return self.post(f"contests/{contest.public_id}/enter", version=self.digest, **more)

    def lease(self, count=100):
        return self.post(f"versions/{self.digest}/lease", count=count).json()["assignments"]

    def submit(self, assignment, **body):
        return self.post(
            f"assignments/{assignment['id']}/submit", **{"version": self.digest} | body
        )

    def judge(self, assignment):
        verdict, _, reason = self.says.get(
            assignment["episode"]["instruction"], "abstain"
        ).partition(":")
        if verdict == "crash":
            return self.submit(assignment, error="crashed")
        answer = {"verdict": verdict, "failures": [{"reason": reason}] if reason else []}
        return self.submit(assignment, answer=answer, cost_usd=0.01)

    def work(self):
        """Answer all that waits, and say how much that was."""
        done = 0
        while assignments := self.lease():
            assert {self.judge(one).status_code for one in assignments} == {200}
            done += len(assignments)
        return done

    def compete(self, contest, **more):
        entry = self.enter(contest, **more).json()
        self.work()
        self.world.settle()
        return self.get(f"entries/{entry['id']}").json()

    def seats(self):
        return [seat["state"] for seat in self.get(f"versions/{self.digest}").json()["seats"]]


def code_of(response):
    [fault] = response.json()["errors"]
    return response.status_code, fault["code"], fault["field"]
