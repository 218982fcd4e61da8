"""A small project that tests drive through the real flow, with evaluators that follow a script."""

import csv
import io
import json
import zipfile
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from django.test import Client
from rich.console import Console
from rich.progress import Progress

from accounts.actions import ensure_user, grant
from accounts.models import Role
from batches.models import Intake
from evaluators.builtin.base import Evaluator
from jobs import pool
from keepset import job
from keepset.request import Request
from rubrics.answers import Answer, Failure
from tests.footage import scene, write_video
from tests.snapshots import remembered

RUBRIC = """
extends: default
ceilings: {false_accept: 40%, false_drop: 40%}
gold: {training_share: 0}
audits: {fresh_rate: 0, replay_rate: 0}
"""
EVIDENCE = "a-vote-that-experts-must-not-see"


@cache
def video(seed):
    with TemporaryDirectory() as folder:
        write_video(path := Path(folder, "video.mp4"), scene(10, seed=seed))
        return path.read_bytes()


class Scripted(Evaluator):
    """Answers by the episode's instruction. It is right about `good` and `bad` unless told."""

    kind: Literal["scripted"] = "scripted"
    says: dict[str, str] = {}

    def judge(self, view, rubric, weights):
        said = {"good": "keep", "bad": "reject:task_not_completed", **self.says}
        verdict, _, reason = said.get(view.instruction, "abstain").partition(":")
        if verdict == "crash":
            raise RuntimeError("scripted crash")
        failures = [Failure(reason=reason)] if reason else []
        return Answer(verdict=verdict, failures=failures, evidence=EVIDENCE)


class World:
    def __init__(self, folder: Path, is_patched=lambda: True):
        self.is_patched = is_patched
        self.folder, self.data, self.out = folder, folder / "secret-folder", folder / "out"
        self.data.mkdir()
        self.tasks, self.labels, self.groups = {}, {}, {}
        self.rubric, self.evaluators = RUBRIC, []

    def add(self, task, count=1, *, label=None, group=""):
        names = [f"source-{task}-{len(self.tasks) + n:03}" for n in range(count)]
        for name in names:
            (self.data / f"{name}.mp4").write_bytes(video(len(self.tasks)))
            self.tasks[name], self.groups[name] = task, group
            if label:
                self.labels[name] = label
        return names

    def add_gold(self, each=16):
        self.add("good", each, label="keep,")
        self.add("bad", each, label="reject,task_not_completed")

    def enter(self, **says):
        path = self.folder / f"seat-{len(self.evaluators)}.yaml"
        path.write_text(json.dumps({"kind": "scripted", "says": says}))
        self.evaluators.append(str(path))

    def run(self, path=None, **options):
        # A snapshot cannot tell what lies outside the folder, or whom other evaluators call.
        plain = path is None and options.keys() <= {"no_round"}
        scripted = all(name.startswith(str(self.folder / "seat-")) for name in self.evaluators)
        return (remembered(World._run) if plain and scripted else World._run)(self, path, **options)

    def _run(self, path, **options):
        rows = (f"{name}.mp4,{task},{self.groups[name]}\n" for name, task in self.tasks.items())
        (self.data / "metadata.csv").write_text("file_name,task,group\n" + "".join(rows))
        labels, rubric = self.folder / "labels.csv", self.folder / "rubric.yaml"
        rows = (f"{name},{label}\n" for name, label in self.labels.items())
        labels.write_text("episode,verdict,reason\n" + "".join(rows))
        rubric.write_text(self.rubric)
        options = {"rubric": str(rubric), "gold": labels if self.labels else None, **options}
        request = Request.read(
            path or self.data, evaluators=self.evaluators, **{"seed": 1} | options
        )
        outcome = job.run(request, self.out, Progress(console=Console(file=io.StringIO())))
        assert outcome.errors == []
        self.project, self.batches = outcome.project, outcome.batches
        return outcome

    def settle(self):
        pool.finish(project=self.project.pk)

    def intake(self, name):
        return Intake.objects.filter(episode__name=name).latest("pk")

    def decided(self, name):
        decision = self.intake(name).decision
        return decision and (decision.verdict, decision.decided_by)

    def table(self):
        with (self.out / "decisions.csv").open(newline="") as file:
            return {row["episode"]: row for row in csv.DictReader(file)}

    def bundle_lines(self):
        with zipfile.ZipFile(self.out / "bundle.zip") as bundle:
            return [json.loads(line) for line in bundle.open("records.jsonl")]

    def client(self, name="expert", *roles):
        user = ensure_user(name)
        grant(user, roles or [Role.EXPERT], project=self.project)
        client = Client()
        client.force_login(user)
        return client
