"""Two seated builders that note all they can see while a live batch goes through.

Jobs run one at a time, each queue in turn, and the clock advances only while they do. Builders
therefore cost the server no time, see each arrival as it happens, and time links on a quiet core.
"""

import json
import time
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from django.conf import settings
from django.utils import timezone

from contests.models import Seat
from jobs.actions import run
from jobs.models import Job, Queue
from judgments.models import Assignment
from reviews.models import Placement
from tests.building import Builder, close, hold_contest
from tests.footage import scene, write_video
from tests.world import World

TASKS = ("Stack the cups", "Fold the towel", "Open the drawer")
FAILURE, FAILING = "task_not_completed", 0.25
IDLE_S = 0.2


class Watcher(Builder):
    """It is always right, but abstains on one task, so that a panel needs all three."""

    def __init__(self, world: World, name: str, *, skips: str, every_s: float, count: int):
        super().__init__(world, name)
        self.skips, self.every_s, self.count = skips, every_s, count
        self.due_s, self.notes, self.clips = 0.0, [], set()

    def judge(self, assignment: dict) -> Any:
        answer = {"verdict": "keep"}
        if assignment["episode"]["instruction"] == self.skips:
            answer = {"verdict": "abstain"}
        elif self.has_failed(assignment):
            answer = {"verdict": "reject", "failures": [{"reason": FAILURE}]}
        if not self.notes:
            # Still in its round.
            self.clips.add(self.get(assignment["episode"]["cameras"][0]["clip"]).getvalue())
        self.heard.clear()
        return self.submit(assignment, answer=answer)

    def has_failed(self, assignment: dict) -> bool:
        names = Assignment.objects.values_list("episode__name", flat=True)
        return "failed" in names.get(public_id=assignment["id"])

    def poll(self, now_s: float) -> None:
        if now_s < self.due_s:
            return
        self.due_s = now_s + self.every_s
        response, lease, _ = self.timed("lease", f"versions/{self.digest}/lease", count=self.count)
        dealt = response.json()["assignments"]
        for place, one in enumerate(dealt):
            order = {"at": now_s, "place": place, "behind": len(dealt) - place, "of": len(dealt)}
            self.notes.append(self.look_at(one) | {"arrival": lease | order})
            assert self.judge(one).status_code == 200

    def look_at(self, assignment: dict) -> dict:
        episode, links, bodies = assignment["episode"], {}, {}
        [camera] = episode["cameras"]
        urls = {
            "clip": camera["clip"],
            "times": camera["times"],
            "frame": camera["frame"].format(frame=0),
            "signals": episode["signals"],
            "measurements": episode["measurements"],
        }
        for name, url in urls.items():
            _, seen, bodies[name] = self.timed(name, url)
            links |= seen
        spelled = assignment["id"] + camera["clip"].split("/media/")[1].split("/")[0]
        letters = {f"letter {place}": ord(letter) for place, letter in enumerate(spelled)}
        return {
            "id": assignment["id"],
            "payload": dict(leaves(assignment)) | letters,
            "links": links,
            "measurements": dict(leaves(json.loads(bodies["measurements"]))),
            "verdict": {"failed": self.has_failed(assignment)},
            "memory": {"seen": bodies["clip"] in self.clips},
        }

    def timed(self, name: str, path: str, **body: Any) -> tuple[Any, dict, bytes]:
        began = time.perf_counter()
        response = self.post(path, **body) if body else self.get(path)
        content = response.getvalue()
        seen = {"ms": 1000 * (time.perf_counter() - began), "bytes": len(content)}
        assert response.status_code == 200, content
        headers = {k: int(v) if v.isdigit() else v for k, v in response.headers.items()}
        seen |= headers | {"headers": " ".join(headers)}
        return response, {f"{name} {key}": value for key, value in seen.items()}, content

    def notes_with_gaps(self) -> list[dict]:
        """With hindsight: a builder may wait to see what comes next before it answers."""
        times = np.array([note["arrival"]["at"] for note in self.notes])
        for turn, note in enumerate(self.notes):
            note["arrival"]["turn"] = turn
            for step in (-10, -3, -2, -1, 1, 2, 3, 10):
                other = np.clip(turn + step, 0, len(times) - 1)
                note["arrival"][f"gap {step}"] = times[other] - times[turn]
        return self.notes


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list):
        yield f"{path} size", len(value)
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(inner, f"{path}/{key}")
    elif path == "/id" or "://" in str(value):
        yield f"{path} length", len(value)
    else:
        yield path, "null" if value is None else value


def film(world: World, count: int, *, labelled: bool = False) -> list[str]:
    """Gold and live work are one population. A failure tends to run longer, as a time-out does."""
    names = []
    for seed in range(len(world.tasks), len(world.tasks) + count):
        rng = np.random.default_rng([seed, 1])
        failed = rng.random() < FAILING
        names.append(name := f"{seed:05}-{'failed' if failed else 'sound'}")
        write_video(world.data / f"{name}.mp4", scene(rng.integers(8, 14) + 3 * failed, seed=seed))
        world.tasks[name], world.groups[name] = TASKS[rng.integers(len(TASKS))], f"session-{seed}"
        if labelled:
            world.labels[name] = f"reject,{FAILURE}" if failed else "keep,"
    return names


def serve(watchers: list[Watcher]) -> None:
    start, now_s = timezone.now(), 0.0
    waiting = Assignment.objects.filter(judge__in=[one.digest for one in watchers], state="open")
    owed = Job.objects.filter(due_at__isnull=False).order_by("due_at", "pk")
    with patch("django.utils.timezone.now", lambda: start + timedelta(seconds=now_s)):
        while owed.exists() or waiting.exists():
            jobs = [job for queue in Queue if (job := owed.filter(queue=queue).first())]
            for job in jobs:
                began = time.perf_counter()
                run(job)
                now_s += time.perf_counter() - began
            now_s += 0 if jobs else IDLE_S
            for watcher in watchers:
                watcher.poll(now_s)
    print(f"{now_s:.0f} s of service; KEEPSET_REPLAY_DELAY_S = {settings.KEEPSET_REPLAY_DELAY_S}")


@patch("accounts.authentication.SharedThrottle.allow_request", lambda *_: True)
def watch(folder: Path, *, live: int, gold: int, rate: float) -> list[Watcher]:
    world = World(folder)
    world.rubric = json.dumps(
        {
            "extends": "default",
            "ceilings": {"false_accept": "40%", "false_drop": "40%"},
            "gold": {"training_share": 0, "scope": "groups"},
            "audits": {"replay_rate": rate},
        }
    )
    pools = {"ranking": film(world, 40, labelled=True), "sealed": film(world, gold, labelled=True)}
    world.run(no_round=True)
    for pool, names in pools.items():
        Placement.objects.filter(gold__episode__name__in=names).update(pool=pool)
    contest = hold_contest(world)
    watchers = [
        Watcher(world, "keeping-up", skips=TASKS[0], every_s=0, count=100),
        Watcher(world, "lagging", skips=TASKS[1], every_s=2, count=8),
        Watcher(world, "silent", skips=TASKS[2], every_s=0, count=0),
    ]
    for watcher in watchers:
        watcher.compete(contest)
    close(world, contest, *watchers)
    assert Seat.objects.count() == len(watchers)
    # The third is there to make a panel that needs the other two.
    watchers.pop()
    film(world, live)
    with patch("jobs.pool.finish", lambda **_: serve(watchers)):
        world.run(no_round=True)
    return watchers
