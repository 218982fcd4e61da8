"""A home with work under way, and the people who finish it. `make.py` runs this with a release.

It has three projects. `tiles` has a built-in seat, `cups` a builder's, and `plates` only experts.
"""

from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

from django.conf import settings
from django.test import Client, override_settings
from django.urls import reverse
from django.utils import timezone

from accounts.actions import OWNER, ensure_user
from accounts.models import Project
from batches.facts import ADVANCE
from batches.models import Intake
from batches.tasks import take_over
from evaluators.actions import JUDGE
from jobs import pool
from jobs.actions import run
from jobs.models import Job
from judgments.actions import seal
from judgments.models import Assignment
from keepset.cli import main
from tests import auditing, building, reviewing
from tests.world import RUBRIC, World, video


class Builder(building.Builder):
    """Its evaluator reads no measurements, and so keeps its seat through an upgrade."""

    def register(self, code):
        return super().register(code, reads_measurements=False)


class WorldOfSessions(World):
    """Each episode is a session, as a certificate that covers later batches needs."""

    def run(self, **options):
        self.groups = {name: f"session of {name}" for name in self.tasks}
        return super().run(**options)


def build(run_tiles):
    """Bring each project to its last step, and only then leave jobs queued. Returns the facts."""
    builder = prepare_cups()
    prepare_plates()
    sweeps = [name for name in settings.KEEPSET_SWEEPS if not name.endswith(".take_over")]
    with override_settings(KEEPSET_SWEEPS=sweeps):
        run_tiles()
    stop_tiles()
    stop_cups(builder)
    stop_plates()
    return {"stopped_at": timezone.now().isoformat()}


def prepare_cups():
    Path("world").mkdir()
    world = WorldOfSessions(Path("world").resolve())
    world.data = Path("datasets/cups").resolve()
    world.data.mkdir(parents=True)
    with patch.object(auditing, "Builder", Builder):
        [builder] = auditing.seat(world, "builder")
    auditing.submit(world, good=3, bad=3)
    builder.leased = {one["id"]: one for one in builder.lease()}
    vote(builder, "source-good-020", "source-bad-023")
    world.settle()
    return builder


def stop_cups(builder):
    vote(builder, "source-good-021", "source-bad-024")
    project = builder.world.project
    started = owners_client().post(reverse("export-start", args=[project.public_id]))
    assert started.status_code == 302


def vote(builder, *names):
    for one in Assignment.objects.filter(episode__name__in=names, judge=builder.digest):
        assert builder.judge(builder.leased[str(one.public_id)]).status_code == 200


@patch("batches.voting.answer_at_once", lambda *_: None)
def stop_tiles():
    """Two episodes are left at each step from the seating of a panel to its decision."""
    take_over()
    for number in range(20, 26):
        intake = Intake.objects.get(episode__name=f"take-{number}")
        votes = Assignment.objects.filter(then=ADVANCE, subject=intake.pk).values("pk")
        advance = Job.objects.filter(task=ADVANCE, subject=intake.pk)
        steps = [advance, Job.objects.filter(task=JUDGE, subject__in=votes), advance]
        for jobs in steps[: 3 - (number - 20) // 2]:
            for job in jobs.all():
                run(job)


def prepare_plates():
    submit_plates("judged-again", 1, {"again-good": 100, "again-bad": 101})
    submit_plates("moved", 1, {"moved-good": 102})
    submit_plates("moved", 2, {})
    submit_plates("reviewed", 2, {"open-good": 103, "settling-bad": 104, "sealing-good": 105})
    submit_plates("rewritten", 2, {"rewritten-good": 106})
    submit_plates("rewritten", 2, {"rewritten-good": 107})
    submit_plates("decided", 2, {"decided-bad": 108})
    answer_one("decided-bad")
    pool.finish(project=Project.objects.get(name="plates").pk)


def stop_plates():
    answer_one("settling-bad")
    seal(Assignment.objects.get(episode__name="settling-bad").pk)
    answer_one("sealing-good")
    with patch("keepset.job.finish"):
        submit_plates("unmeasured", 2, {"unmeasured-good": 109, "unmeasured-bad": 110})
    batch = Intake.objects.get(episode__name="again-good").batch
    address = reverse("rubric-rejudge", args=[batch.rubric.project.public_id])
    assert owners_client().post(address, {"batch": batch.public_id}).status_code == 302


def submit_plates(folder, version, seeds):
    (data := Path("datasets", folder)).mkdir(exist_ok=True)
    for name, seed in seeds.items():
        (data / f"{name}.mp4").write_bytes(video(seed))
    Path("plates.yaml").write_text(f"{RUBRIC}task: Stack {version} plates.")
    options = "--rubric plates.yaml --project plates --seed 1 --out out-plates"
    main(["run", str(data), *options.split()], standalone_mode=False)


def owners_client():
    client = Client()
    client.force_login(ensure_user(OWNER))
    return client


def answer_one(name):
    client, project = owners_client(), Project.objects.get(name="plates")
    episode = project.episodes.get(name=name)
    # The desk offers episodes in its own order, so the others are passed over meanwhile.
    others = Assignment.objects.filter(rubric__project=project, state="open")
    passed = list(others.exclude(episode=episode).values_list("pk", flat=True))
    Assignment.objects.filter(pk__in=passed).update(state="paused")
    answer(client, reviewing.take(client, project))
    Assignment.objects.filter(pk__in=passed).update(state="open")


def answer(client, assignment):
    name = assignment.episode.name
    if name.startswith("take-") and int(name[-1]) % 2:
        said = ("reject", {"reason": "dark"})
    else:
        said = ("reject", {"reason": "task_not_completed"}) if "bad" in name else ("keep",)
    response = reviewing.answer(client, assignment, *said)
    assert response.status_code == 200, response.text


def finish():
    """Run every job, and have the builder and an expert answer rightly all that they are asked."""
    projects, client = Project.objects.order_by("pk"), owners_client()
    Assignment.objects.exclude(leased_until=None).update(leased_until=timezone.now())
    builder = Builder(SimpleNamespace(project=projects.get(name="cups")))
    builder.work()
    for project in projects:
        pool.finish(project=project.pk)
    for project in projects:
        while assignment := reviewing.take(client, project):
            answer(client, assignment)
        pool.finish(project=project.pk)


def by_intake(*fields):
    """These fields of every intake, by its episode's name and a count of namesakes."""
    found = {}
    for name, *values in Intake.objects.order_by("pk").values_list("episode__name", *fields):
        found[f"{name} (2)" if name in found else name] = values
    return found


def decisions():
    return by_intake("decision__verdict", "decision__decided_by", "decision__reasons")
