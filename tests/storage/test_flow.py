import io
import math
import zipfile

import av
import pytest
from django.test import Client
from django.urls import reverse

from accounts.actions import ensure_user, make_token
from accounts.models import Role
from batches.models import Repair
from batches.rework.tasks import apply_deleting
from batches.rulings import overrule
from checks.models import Measured
from episodes import resuming
from episodes.actions import mark_replaced
from episodes.digests import is_unchanged
from episodes.thumbnails import thumbnail
from exports.lists import episode_lists
from exports.selection import Filters, select_some
from exports.tasks import make_export, start_export
from inputs.buckets import Unavailable
from inputs.locations import locate
from jobs import actions as jobs
from jobs.models import Job
from rubrics.answers import Answer, Failure
from tests.footage import Take, joints, scene, write_lerobot
from tests.reviewing import take
from tests.world import video

FIRST, SECOND = "episode_000000", "episode_000001"


@pytest.fixture
def robot(world, bucket):
    takes = [Take(frames=scene(seed=n), state=joints(30) * n) for n in (1, 2)]
    world.run(locate(bucket.put(write_lerobot(world.folder / "robot", takes), "robot")))
    return world


def rule(world, name, verdict, **failure):
    failures = [Failure(reason="poor_execution", **failure)] if failure else []
    answer = Answer(verdict=verdict, failures=failures)
    overrule(world.intake(name), answer, actor=ensure_user("owner"))


def test_a_changed_or_deleted_object_is_noticed_and_an_outage_is_neither(world, bucket):
    bucket.server.objects |= {f"set/{n}.mp4": video(n) for n in range(3)}
    world.run(locate("s3://robots/set"))
    same, changed, deleted = episodes = list(world.project.episodes.order_by("name"))
    assert (world.project.name, same.root) == ("set", "s3://robots/set")
    assert thumbnail(same).stat().st_size

    for how in (503, 403, 404):
        with bucket.down(how), pytest.raises(Unavailable):
            mark_replaced([same], project=world.project)
    assert not world.project.episodes.filter(replaced=True).exists()

    bucket.server.sent = 0
    assert all(map(is_unchanged, episodes))
    assert bucket.server.sent == 0
    bucket.server.objects["set/1.mp4"] = video(1)[:-1] + b"?"
    del bucket.server.objects["set/2.mp4"]
    assert list(map(is_unchanged, (same, changed, deleted))) == [True, False, False]


def test_measuring_waits_out_an_outage_and_gates_nothing(robot, bucket, monkeypatch):
    intake = robot.intake(FIRST)
    before = Measured.objects.get(episode=intake.episode).assessment
    Measured.objects.filter(episode=intake.episode).delete()
    jobs.enqueue("intake.admit", [intake.pk], project=robot.project.pk)
    monkeypatch.setattr(jobs, "TRIES", 1)
    with bucket.down():
        robot.settle()
    assert Job.objects.get().error.startswith("Unavailable: ")
    assert not Measured.objects.filter(episode=intake.episode).exists()

    monkeypatch.setattr(resuming, "_resumed_at", -math.inf)
    robot.settle()
    assert Measured.objects.get(episode=intake.episode).assessment == before
    assert robot.decided(FIRST) is None


def test_a_clip_made_on_one_machine_is_served_blind_by_another(robot, bucket, moving):
    made_in, expert = moving(), robot.client()
    url = reverse("review-video", args=[take(expert, robot.project).public_id, 0])
    whole = expert.get(url).getvalue()
    assert len(list(av.open(io.BytesIO(whole)).decode(video=0))) == 30
    assert not list(made_in.rglob("*.mp4"))

    served_from = moving()
    bucket.server.requests.clear()
    part = expert.get(url, headers={"Range": "bytes=10-19"})
    assert (part.status_code, part.getvalue()) == (206, whole[10:20])
    assert all(key.startswith("own/media/") for _, key in bucket.server.requests)
    assert not {"ETag", "Last-Modified", "Location"} & set(part.headers)
    assert not list(served_from.iterdir())
    assert robot.client("another").get(url).status_code == 404

    with bucket.down():
        later = expert.get(url)
    assert (later.status_code, "robot" in later.text) == (503, False)


def test_fixes_and_exports_outlast_an_outage_and_their_machine(robot, bucket, moving):
    moving()
    owner, project = robot.client("owner", Role.CUSTOMER), robot.project
    rule(robot, FIRST, "keep")
    rule(robot, SECOND, "rework", fix="trim", start_s=2)
    owner.post(
        reverse("rework-confirm", args=[project.public_id]), {"all": "", "all_deleting": "on"}
    )
    with bucket.down(), pytest.raises(Unavailable):
        apply_deleting.function(Repair.objects.get().pk)
    robot.settle()
    fixed = Repair.objects.get().results.get()
    assert fixed.root.startswith("s3://robots/own/fixed/")

    made_in = moving()
    rule(robot, fixed.name, "keep")
    lists = episode_lists(select_some(project, Filters()))
    assert [(one.root, one.episodes) for one in lists.datasets] == [("s3://robots/robot", [0])]
    export = start_export(project, Filters(), None)
    bucket.server.fault = lambda method, key: 503 if method == "PUT" else None
    with pytest.raises(Unavailable):
        make_export.function(export.pk)
    bucket.server.fault = lambda method, key: None
    robot.settle()
    assert not list(made_in.rglob("*.zip"))

    moving()
    robot.client("teammate")
    owner, teammate, outsider = (
        Client(headers={"Authorization": f"Bearer {make_token('ci', actor=ensure_user(name))}"})
        for name in ("owner", "teammate", "outsider")
    )
    status = owner.get(reverse("api-export", args=[export.public_id])).json()
    assert (status["state"], status["episodes"]) == ("ready", 2)
    with zipfile.ZipFile(io.BytesIO(owner.get(status["download"]).getvalue())) as archive:
        assert archive.testzip() is None
        assert sum(name.endswith(".mp4") for name in archive.namelist()) == 2
    assert {other.get(status["download"]).status_code for other in (teammate, outsider)} == {404}
    with bucket.down():
        assert owner.get(status["download"]).json()["errors"][0]["code"] == "unavailable"
    owner.post(reverse("api-export-delete", args=[export.public_id]))
    assert not [key for key in bucket.server.objects if key.startswith("own/exports/")]
