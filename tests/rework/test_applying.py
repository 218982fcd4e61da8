import csv
import io
import json
import shutil

import av
import numpy as np
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from django.urls import reverse
from rest_framework.test import APIClient

from accounts.actions import ensure_user
from accounts.models import Role
from batches.facts import Facts
from batches.models import Batch, Repair
from batches.rework import tasks
from batches.rework.fixes import Pace, Recaption, Shift, Swap, pieces_of
from batches.rework.making import make
from batches.rulings import overrule
from episodes.formats import open_dataset
from episodes.formats.episode import Camera, Caption, Episode
from episodes.formats.sources import Video
from judgments.queries import view_of
from keepset.cli import main
from rubrics.answers import Answer, Failure
from tests.footage import CAMERA, Take, joints, number_of, scene, write_lerobot, write_video
from web.episodes.ruling import Ruling

HOSTILE = '=1+1 <b>"bold"</b>'


def frames(episode, camera=0):
    source = episode.cameras[camera].source
    with av.open(episode.root / source.path) as video:
        numbers = [number_of(frame) for frame in video.decode(video=0)]
    return numbers[slice(*source.window.frames)] if source.window else numbers


def rows(episode, column="observation.state"):
    source = episode.logs[0].source
    table = pq.read_table(
        episode.root / source.path, filters=[("episode_index", "=", source.episode_index)]
    )
    return np.array(table[column].to_pylist())


def flags(intake):
    return {f.check for f in Facts(intake).assessment.findings if f.level == "flag"}


def rule(world, name, **failure):
    answer = Answer(verdict="rework", failures=[Failure(reason="poor_execution", **failure)])
    overrule(world.intake(name), answer, actor=ensure_user("owner"))


def url(world, route, *more):
    return reverse(route, args=[world.project.public_id, *more])


def test_confirmed_proposals_become_linked_episodes_in_one_batch(world):
    held = np.r_[np.zeros(60, int), np.arange(30)]
    late = Take(90, frames=scene(30)[held], state=joints(30)[held])
    takes = [late, *(Take(frames=scene(seed=n), state=joints(30) * n) for n in (1, 2, 3))]
    data = write_lerobot(world.folder / "robot", takes)
    world.run(data)
    names = [f"episode_{n:06}" for n in range(4)]
    assert "idle" in flags(world.intake(names[0]))
    rule(world, names[0], note=HOSTILE)
    rule(world, names[1], fix="split", start_s=1.2)
    rule(world, names[2], fix="reprocess")
    rule(world, names[3], fix="trim", start_s=2)
    (data / f"videos/chunk-000/{CAMERA}/{names[3]}.mp4").write_bytes(b"changed")
    before = {file: file.read_bytes() for file in data.rglob("*") if file.is_file()}
    owner = world.client("owner", Role.CUSTOMER)

    page = owner.get(url(world, "rework")).text
    assert "Split at 1.20 s" in page
    assert "&lt;b&gt;" in page
    assert "<b>&quot;" not in page
    for _ in range(2):
        owner.post(url(world, "rework-confirm"), {"all": "", "all_deleting": "on"})
    first = Repair.objects.earliest("pk")
    # As if a worker had died with the files written.
    tasks._write(first, deleting=True)
    world.settle()
    tasks.apply.function(first.pk)
    world.settle()

    trimmed, *halves = (i.episode for i in Batch.objects.latest("pk").intakes.order_by("episode"))
    assert Batch.objects.count() == 2
    assert [one.original.name for one in (trimmed, *halves)] == [names[0], names[1], names[1]]
    kept = len(frames(trimmed.source))
    assert 29 <= kept <= 32
    assert frames(trimmed.source) == list(held[-kept:])
    assert np.allclose(rows(trimmed.source), late.state[-kept:])
    assert "idle" not in flags(world.intake(trimmed.name))
    assert [frames(half.source) for half in halves] == [list(range(12)), list(range(12, 30))]
    assert np.allclose(rows(halves[1].source), joints(30)[12:])
    assert before == {file: file.read_bytes() for file in data.rglob("*") if file.is_file()}
    seen = view_of(trimmed, world.intake(trimmed.name).rubric.definition).model_dump_json()
    assert not any(sign in seen for sign in ("rework_of", "fix1", trimmed.original.digest))

    overrule(world.intake(trimmed.name), Answer(verdict="keep"), actor=ensure_user("owner"))
    record = world.intake(trimmed.name).decision.record
    assert record.statement["predicate"]["rework_of"]["episode_digest"] == trimmed.original.digest
    lines = owner.get(url(world, "rework-file", "jsonl")).getvalue().splitlines()
    items = [json.loads(line) for line in lines]
    assert [item["status"] for item in items] == ["kept", "judging", "open", "failed"]
    assert "has changed or gone" in items[3]["error"]
    table = owner.get(url(world, "rework-file", "csv")).getvalue().decode()
    row = next(csv.DictReader(io.StringIO(table)))
    assert (row["note"], row["redone_as"]) == (f"'{HOSTILE}", f"{names[0]}-fix1")


def test_a_fix_by_hand_replaces_its_original_and_is_no_duplicate_of_it(world):
    [name] = world.add("good")
    world.run()
    episode = world.intake(name).episode
    fix, mate = url(world, "fix", episode.digest), world.client("mate", Role.CUSTOMER)
    form = {"0-kind": "instruction", "0-ticked": "on", "0-text": HOSTILE}

    assert "1.00 s long" in mate.post(fix, form | {"preview": ""}).text
    refused = mate.post(fix, form | {"1-kind": "trim", "1-ticked": "on", "1-end_s": "nan"})
    assert "Trim, the end:" in refused.text
    assert HOSTILE not in refused.text
    assert not Repair.objects.exists()
    assert [mate.post(fix, form).status_code for _ in range(2)] == [302, 400]
    world.settle()

    made = world.intake(f"{name}-fix1")
    assert (made.episode.source.instruction, made.episode.original) == (HOSTILE, episode)
    assert world.decided(name) == ("rework", "import")
    assert "Reject that one first" in mate.post(fix, form).text

    shutil.copy(world.data / f"{name}.mp4", world.data / "stranger.mp4")
    world.run()
    assert "duplicate_episode" in flags(world.intake("stranger"))
    assert "duplicate_episode" not in flags(made)


def test_an_episode_reprocessed_in_place_stays_on_the_list(world, monkeypatch):
    [name] = world.add("good")
    world.run()
    rule(world, name, fix="reprocess")
    write_video(world.data / f"{name}.mp4", scene(10, seed=9))
    world.run()
    listed = world.client("owner", Role.CUSTOMER).get(url(world, "rework-file", "jsonl"))
    item = json.loads(listed.getvalue())
    assert (item["status"], item["redone"][0]["verdict"]) == ("judging", "pending")
    monkeypatch.setattr("keepset.cli.rework.boot", lambda: None)
    printed = CliRunner().invoke(
        main, ["rework", "--project", world.project.name, "--format", "jsonl"]
    )
    assert json.loads(printed.stdout) == item
    api = APIClient()
    api.force_authenticate(ensure_user("owner"))
    assert api.get(url(world, "api-rework")).json() == {"total": 1, "episodes": [item]}
    api.force_authenticate(ensure_user("outsider"))
    assert api.get(url(world, "api-rework")).status_code == 404


def made_by(fixes, source, folder):
    [made] = make(pieces_of(source, fixes, 3), folder / "made", name="new", original="old")
    return made


@pytest.fixture
def two_cameras(tmp_path):
    for name, first in (("a", 0), ("b", 100)):
        write_video(tmp_path / f"source/{name}.mp4", scene(first=first))
    cameras = [Camera(name=name, source=Video(path=f"{name}.mp4")) for name in "ab"]
    captions = [Caption(start_s=n, end_s=n + 1, text=f"step {n}") for n in range(3)]
    return Episode(root=tmp_path / "source", name="take", cameras=cameras, captions=captions)


def test_a_lag_follows_its_pictures_through_a_swap(two_cameras, tmp_path):
    fixes = [Swap(camera="a", other="b"), Shift(camera="a", lag_s=0.5)]
    made = made_by(fixes, two_cameras, tmp_path)
    assert [frames(made, 0), frames(made, 1)] == [list(range(100, 125)), list(range(5, 30))]


def test_captions_are_corrected_and_removed(two_cameras, tmp_path):
    made = made_by([Recaption(caption=0), Recaption(caption=2, text="lift")], two_cameras, tmp_path)
    assert [(c.start_s, c.text) for c in made.captions] == [(1, "step 1"), (2, "lift")]


def test_a_slowed_episode_lasts_as_long_as_it_took(tmp_path):
    [source] = open_dataset(write_lerobot(tmp_path / "source", 1)).episodes
    made = made_by([Pace(speed=2)], source, tmp_path)
    assert made.length / made.fps == pytest.approx(6, abs=0.2)
    assert sorted(set(frames(made))) == list(range(30))


@pytest.mark.parametrize("reasons", [[], ["poor_execution"]])
def test_a_rulings_note_is_on_the_work_list(world, reasons):
    [name] = world.add("good")
    world.run()
    intake, owner = world.intake(name), world.client("owner", Role.CUSTOMER)
    ruling = Ruling(verdict="rework", reasons=reasons, note=HOSTILE)
    overrule(intake, ruling.answer(intake.rubric.definition), actor=ensure_user("owner"))
    table = owner.get(url(world, "rework-file", "csv")).getvalue().decode()
    assert next(csv.DictReader(io.StringIO(table)))["note"] == f"'{HOSTILE}"
    assert json.loads(owner.get(url(world, "rework-file", "jsonl")).getvalue())["note"] == HOSTILE
    assert "Note: =1+1 &lt;b&gt;" in owner.get(url(world, "rework")).text
