import shutil
from datetime import timedelta
from hashlib import sha256
from pathlib import Path
from unittest.mock import patch

import pytest
from click.testing import CliRunner
from django.db import transaction
from django.urls import reverse
from zstandard import ZstdDecompressor

from accounts.actions import ensure_user
from accounts.models import Role
from batches import measuring
from batches.models import Batch
from batches.rework.actions import confirm
from batches.rework.fixes import Split
from batches.rulings import overrule
from checks.models import Measured
from contests.models import Panel
from contests.queries import why_void
from episodes.cache import folder_of
from episodes.media import clip
from episodes.models import Episode
from episodes.thumbnails import thumbnail
from evaluators.models import Proposal
from exports.selection import Filters
from exports.tasks import start_export
from inputs.errors import BadInput
from jobs.actions import run
from jobs.models import Job
from judgments.models import Assignment
from keepset.cli import main
from operations.backups.files import unknown
from operations.erasing import footage, tasks
from reviews.models import Gold
from rubrics.answers import Answer
from tests.building import hold_contest, prepare
from tests.footage import write_lerobot
from tests.formats.test_bags import messages, write_bag
from tests.integrity.erasing import KEPT, SECRET, assert_sound, holders_of, rule
from tests.records.making import assert_refused, keepset
from tests.reviewing import answer, post, take
from tests.start.conftest import file
from tests.watchers.annotating import annotation


def erase(world, *arguments):
    result = keepset("erase", "footage", "--project", world.project.name, "--yes", *arguments)
    assert result.exit_code == 0, result.output
    return result.stdout


def videos_in(home):
    kinds = (".mp4", ".zip", ".jpg", ".stills")
    return sorted(p.name for p in home.rglob("*") if p.suffix in kinds)


def test_erased_footage_leaves_no_picture_or_word_and_the_log_holds(world, home):
    [gone], [stays] = world.add("good"), world.add("good", label="keep,")
    world.tasks[gone] = SECRET
    world.run()
    expert, owner = world.client(), world.client("owner", Role.CUSTOMER)
    assignment = take(expert, world.project)
    post(expert, assignment, "skip", cause="other", note=SECRET)
    said, _ = rule(world, gone, SECRET), rule(world, stays, KEPT, "rework")
    episode = said.episode
    first = said.annotations.create(content=annotation().model_dump() | {"x": SECRET})
    said.annotations.create(content=first.content, supersedes=first)
    Proposal.objects.create(judgment=said, why=SECRET)
    for scope in (assignment.public_id, f"notes {said.pk}", f"draft {episode.pk}"):
        world.project.calls.create(scope=scope, raw=SECRET, cost_usd=1)
    clip(episode, 0), thumbnail(episode)
    (folder_of(episode) / "evidence").mkdir()
    (folder_of(episode) / "evidence/sheet").write_text(SECRET)
    overrule(world.intake(stays), Answer(verdict="keep"), actor=ensure_user("owner"))
    start_export(world.project, Filters(), None)
    world.settle()
    held = {"Judgment", "Text", "Call", "Skip", "IntakeSummary", "Episode", "sheet", "dataset.zip"}
    assert holders_of(SECRET, home) > held

    told = erase(world, gone)
    assert f"until you delete them: 1\n  '{world.data / gone}.mp4'" in told
    assert (holders_of(SECRET, home), videos_in(home)) == (set(), [])
    assert holders_of(KEPT, home) >= {"Judgment", "Text"}
    assert (world.project.calls.count(), Measured.objects.count()) == (3, 1)

    def get(route, *more):
        return owner.get(reverse(route, args=[world.project.public_id, *more]))

    assert "has been erased" in get("episode", episode.digest).text
    assert get("clip", episode.digest, 0).status_code == 404
    assert get("thumbnail", episode.digest).url.endswith("no-picture.svg")
    assert episode.digest not in get("episodes").text
    assert get("project").status_code == 200
    assert videos_in(home) == []
    (world.data / f"{gone}.mp4").unlink()
    assert "Erasures on the record: 1" in assert_sound(world, "--data", world.data)


def test_nothing_is_erased_unasked_or_on_a_wrong_name(world):
    [name] = world.add("good", group="monday")
    world.run()
    command = ["erase", "footage", "--project", world.project.name]
    assert "dry run" in keepset(*command, "--group", "monday", "--dry-run", "--yes").stdout
    for typed in ("n\n", ""):
        assert CliRunner().invoke(main, [*command, name], input=typed).exit_code == 1
    for wrong in ([name, "other"], ["--group", ""], ["--batch", "other"]):
        assert_refused(keepset(*command, "--yes", *wrong), "Nothing was erased", code=2)
    assert_refused(keepset(*command, "--yes"), "Name the episodes", code=2)
    assert_refused(keepset("erase", "person", "nobody", "--yes"), "Nobody here", code=2)
    assert keepset("erase", "person", "owner", "--dry-run").exit_code == 0
    assert not tasks.erasures()

    agreed = CliRunner().invoke(main, [*command, "--batch", world.batches[0].name], input="y\n")
    assert "Signed as record" in agreed.stdout
    assert "erased already" in erase(world, name)
    assert tasks.erasures().count() == 1


def test_an_erased_recording_does_not_come_back_under_any_name(world):
    gone, stays = world.add("good", 2, label="keep,")
    world.run()
    erase(world, gone)
    shutil.copy(world.data / f"{gone}.mp4", world.data / "copy.mp4")
    assert "Episodes left out, since they were erased: 2." in world.run().remarks
    assert list(world.table()) == [stays]
    assert {one.source.instruction for one in Episode.objects.exclude(name=stays)} == {""}
    assert_sound(world)
    erase(world, stays)
    with pytest.raises(BadInput, match="Every episode"):
        world.run()


def test_open_work_on_it_ends_and_a_late_answer_is_refused(world, settings):
    world.add("good", 2)
    world.run()
    settings.KEEPSET_UNDO_S, expert = 60, world.client()
    answer(expert, held := take(expert, world.project), "keep", evidence=SECRET)
    leased = take(expert, world.project)
    erase(world, held.episode.name, leased.episode.digest)
    assert answer(expert, leased, "keep", evidence=SECRET).status_code >= 400
    Job.objects.update(due_at="2001-01-01T00:00Z")
    world.settle()
    assert set(Assignment.objects.values_list("state", "held_answer")) == {("withdrawn", None)}
    assert (take(expert, world.project), Job.objects.count()) == (None, 0)


def test_nothing_is_kept_of_an_episode_that_is_erased_while_it_is_measured(world, monkeypatch):
    measure = measuring.measure

    def measure_and_erase(intake):
        found = measure(intake)
        footage.clear(footage.erase(intake.episode.project, {intake.episode_id}))
        Job.objects.filter(task="episode.erase").delete()
        folder_of(intake.episode).mkdir(parents=True)
        return found

    monkeypatch.setattr(measuring, "measure", measure_and_erase)
    world.add("good")
    world.run(seed=2)
    assert (Measured.objects.count(), folder_of(Episode.objects.get()).exists()) == (0, False)


def test_fixes_made_from_it_go_too(world, home):
    world.run(write_lerobot(world.folder / "robot", 1))
    rule(world, "episode_000000", SECRET, "rework")
    confirm(world.intake("episode_000000"), [Split(start_s=1.2)], actor=ensure_user("owner"))
    world.settle()
    assert (Batch.objects.count(), bool(videos_in(home))) == (2, True)
    assert "'episode_000000' in project" in erase(world, "episode_000000-fix1-part1", "--dry-run")
    assert "copies and fixes: 3" in erase(world, "episode_000000")
    assert videos_in(home) == []
    assert_sound(world)


@pytest.mark.parametrize("in_bucket", [False, True])
def test_an_uploaded_archive_goes_and_the_other_episodes_stay(lead, home, request, in_bucket):
    if in_bucket:
        request.getfixturevalue("moving")
        objects = request.getfixturevalue("bucket").server.objects

    def stored():
        paths = map(Path, objects) if in_bucket else home.rglob("*")
        return sorted(path.name for path in paths if path.suffix in (".mp4", ".zip", ".csv"))

    world, (gone, *others) = lead.world, lead.names
    packed = Path(shutil.make_archive(world.folder / "cups", "zip", world.data)).read_bytes()
    labels = file("l.csv", f"episode,verdict,note\n{gone},reject,{SECRET}")
    lead.add(files=file("cups.zip", packed), labels=labels)
    lead.act("confirm")
    clip(world.intake(gone).episode, 0)
    assert len(stored()) == 6
    told = erase(world, gone)
    assert ("Source files" in told, sha256(packed).hexdigest() in told.split()) == (False, True)
    assert stored() == [f"{name}.mp4" for name in others]

    lead.add(files=lead.videos())
    assert lead.act("confirm").state == "submitted"
    assert set(stored()) == {f"{name}.mp4" for name in others}
    assert_sound(world)
    erase(world, *others)
    assert stored() == []


def test_an_uploaded_file_that_holds_other_episodes_needs_a_choice(lead, home):
    world = lead.world
    data = write_lerobot(world.folder / "robot", 2, version="v3.0")
    lead.add(files=file("r.zip", Path(shutil.make_archive(data, "zip", data)).read_bytes()))
    lead.act("confirm")
    refused = keepset("erase", "footage", "--project", "cups", "--yes", "episode_000000")
    assert (refused.exit_code, "--shared erase" in refused.stderr) == (2, True)
    assert "with other episodes: 1" in erase(world, "episode_000000", "--shared", "leave")
    assert videos_in(home) == ["file-000.mp4"]
    assert "'episode_000001'" in erase(world, "episode_000000", "--shared", "erase")
    assert not list((home / "archives").iterdir())


def test_a_bag_goes_with_its_compressed_copy_and_is_not_then_taken_for_lost(lead, home):
    data = lead.world.folder / "bags"
    packed = write_bag(data / "played", "mcap", compression="FILE")
    with packed.open("rb") as source, packed.with_suffix("").open("wb") as plain:
        ZstdDecompressor().copy_stream(source, plain)
    write_bag(data / "other", "mcap", messages(range(5)))
    zipped = Path(shutil.make_archive(data, "zip", data)).read_bytes()
    lead.add(files=file("b.zip", zipped))
    lead.act("confirm")
    erase(lead.world, "played/played")
    assert [path.name for path in home.rglob("*.mcap*")] == ["other.mcap"]

    lead.add(files=file("b.zip", zipped))
    lead.act("confirm")
    assert [one.name for one in Episode.objects.filter(erasure=None)] == ["other/other"]


def test_a_round_that_loses_gold_is_cancelled_on_the_record(world):
    contest = hold_contest(prepare(world, ranking=1, sealed=1))
    assert "Rounds to cancel: 1" in erase(world, contest.gold.first().gold.episode.name)
    contest.refresh_from_db()
    assert contest.record.statement["predicate"]["result"] == "cancelled"
    assert hold_contest(world).gold.count() == 1


@pytest.mark.parametrize("holding", ["second_opinion", "reference", None])
def test_a_certificate_stands_unless_its_weights_hold_the_footage(world, holding):
    world.add_gold()
    world.enter()
    world.run()
    gold, version = Gold.objects.first(), world.project.versions.get()
    version.fitted_on.add(gold)
    version.weights = {holding: {"gallery": SECRET}} if holding else {"trees": []}
    version.settings["reference"] = gold.episode.name
    version.save()
    erase(world, gold.episode.name)
    version.refresh_from_db()
    assert version.weights == ({} if holding else {"trees": []})
    assert ("erased" in (why_void(Panel.objects.get()) or "")) == bool(holding)


def test_a_worker_finishes_after_a_crash_and_other_machines_clear_their_caches(
    world, home, settings, tmp_path, monkeypatch
):
    [name] = world.add("good")
    world.run()
    episode = world.intake(name).episode
    thumbnail(episode)
    elsewhere = [shutil.copytree(home, tmp_path / other) for other in "ab"]
    footage.erase(world.project, {episode.pk})
    world.settle()
    assert (videos_in(home), Measured.objects.count()) == ([], 0)

    settings.KEEPSET_HOME = elsewhere[0]
    assert keepset("erase", "finish").stdout == "Erasures cleared: 1.\n"
    settings.KEEPSET_HOME = elsewhere[1]
    late = world.project.calls.create(scope=f"draft {episode.pk}", raw=SECRET)
    monkeypatch.setattr(tasks, "SWEEP_EVERY_S", 0)
    monkeypatch.setattr(tasks, "IN_FLIGHT", timedelta(0))
    tasks.sweep(), tasks.sweep()
    assert videos_in(tmp_path) == []
    run(Job.objects.get())
    late.refresh_from_db()
    assert late.raw == ""


def test_a_machine_clears_an_erasure_whose_id_a_restored_database_gave_again(
    world, home, monkeypatch
):
    [name] = world.add("good")
    world.run()
    episode = world.intake(name).episode
    monkeypatch.setattr(tasks, "SWEEP_EVERY_S", 0)
    monkeypatch.setattr(tasks, "IN_FLIGHT", timedelta(0))
    thumbnail(episode)
    with transaction.atomic():
        footage.erase(world.project, {episode.pk})
        tasks.sweep()
        transaction.set_rollback(True)
    picture = thumbnail(episode)
    footage.erase(world.project, {episode.pk})
    tasks.sweep()
    assert not picture.exists()
    assert tasks.MARK not in unknown(home, [])


def test_a_file_that_cannot_be_deleted_is_named(world):
    [name] = world.add("good")
    world.run()
    with patch("shutil.rmtree", side_effect=PermissionError(13, "Permission denied", "/cache")):
        result = keepset("erase", "footage", "--project", world.project.name, "--yes", name)
    assert (result.exit_code, "Cannot delete /cache" in result.stderr) == (2, True)
