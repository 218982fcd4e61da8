"""An episode is its content: what is said of it follows its footage, and never passes on."""

import shutil

import av
import h5py
import numpy as np
import pytest

from batches.models import Decision
from episodes.digests import is_unchanged
from episodes.models import Episode
from inputs.errors import BadInput
from keepset.cli import main
from operations.erasing.footage import plan
from records.models import Record
from reviews.queries import queue_of
from tests import reviewing
from tests.editing import clip, encoded_again, remux, take, write_robot, write_videos
from tests.footage import joints

PENDING = "pending"


@pytest.fixture
def data(world):
    return world.folder / "day" / "data"


@pytest.fixture
def run(world, data):
    def run(labels=None, path=data, **options):
        gold = world.folder / "given.csv"
        if labels:
            gold.write_text("episode,verdict,reason\n" + labels.replace(" ", "\n"))
        return world.run(path, gold=gold if labels else None, **options)

    return run


def verdicts(world):
    return [row["verdict"] for row in world.table().values()]


def keepset(*arguments):
    main(list(map(str, arguments)), standalone_mode=False)


def verify(folder, data):
    keepset("verify", folder / "bundle.zip", "--key", folder / "public.pem", "--data", data)


def judge_all(world, verdict="keep"):
    client = world.client()
    while queue_of(world.project).exists():
        reviewing.answer(client, reviewing.take(client, world.project), verdict)
        world.settle()


def test_labels_follow_their_footage_when_the_dataset_is_renumbered(world, run, data):
    write_videos(data, range(5))
    labels = "ep0,keep ep1,reject ep2,keep ep4,rework"
    run(labels)
    write_videos(data, range(1, 5))
    remarks = " ".join(run(labels).remarks)

    assert verdicts(world) == ["reject", "keep", PENDING, "rework"]
    assert "follow their footage to a new name: 3" in remarks
    assert "have changed or gone: 1. What people said of them (1 label)" in remarks
    assert world.project.episodes.count() == 5
    verify(world.out, data)
    keepset("log", "check")


def test_stale_labels_follow_their_footage_into_a_rubric_that_asks_something_else(world, run, data):
    write_videos(data, range(4))
    run(labels := "ep0,keep ep1,reject ep2,keep")
    write_videos(data, range(1, 4))
    run(labels, task="Something else")
    assert verdicts(world) == ["reject", "keep", PENDING]


def test_a_new_row_in_a_file_that_still_has_old_names_is_refused(world, run, data):
    write_videos(data, range(5))
    run("ep0,keep ep1,reject")
    write_videos(data, range(1, 5))
    records = Record.objects.count()
    with pytest.raises(BadInput, match=r"line 4: ep3 could be either .* ep1 .* became ep0"):
        run("ep0,keep ep1,reject ep3,keep")
    assert Record.objects.count() == records
    assert world.project.episodes.get(name="ep4", replaced=False)

    run("ep0,keep ep1,reject ep3,keep", current_names=True)
    assert verdicts(world) == ["keep", "reject", PENDING, "keep"]


def test_a_file_that_was_renumbered_with_its_dataset_is_read_as_it_stands(world, run, data):
    write_videos(data, range(5))
    run("ep0,keep ep1,keep ep2,keep ep3,reject")
    write_videos(data, range(1, 5))
    assert "follow" not in " ".join(run("ep0,keep ep1,keep ep2,reject ep3,keep").remarks)
    assert verdicts(world) == ["keep", "keep", "reject", "keep"]

    # ep3 was a Reject once before, when it was other footage.
    run("ep0,rework ep1,keep ep2,reject ep3,reject")
    assert verdicts(world) == ["rework", "keep", "reject", "reject"]


def test_a_label_does_not_pass_to_what_was_recorded_in_its_episodes_place(world, run, data):
    write_videos(data, [0, 1])
    run("ep0,keep ep1,reject")
    write_videos(data, [0, 7])
    assert "stay with a recording" in " ".join(run("ep0,keep ep1,reject").remarks)
    assert verdicts(world) == ["keep", PENDING]
    run("ep0,keep ep1,keep")
    assert verdicts(world) == ["keep", "keep"]


def test_another_days_labels_may_repeat_names_and_verdicts(world, run, data):
    run("ep0,keep ep1,reject", write_videos(data / "mon", [0, 1]), project="lab")
    run("ep0,keep ep1,keep", write_videos(data / "tue", [2, 3]), project="lab")
    assert verdicts(world) == ["keep", "keep"]


def test_a_misspelt_name_is_still_refused_and_leaves_no_project(world, run, data):
    with pytest.raises(BadInput, match="line 2: no episode is named 'ep9'"):
        run("ep9,keep", write_videos(data, [0]))
    assert not Episode.objects.exists()


@pytest.mark.parametrize("version", ["v2.1", "v3.0"])
def test_decisions_follow_lerobot_episodes_as_they_grow_and_are_renumbered(
    world, run, data, version
):
    write_robot(data, [0, 1, 2], version)
    run("1,reject 2,keep")
    judge_all(world)
    write_robot(data, [0, 1, 2, 3], version)
    assert all(map(is_unchanged, world.project.episodes.all()))
    run()
    assert verdicts(world) == ["keep", "reject", "keep", PENDING]
    verify(world.out, data)

    write_robot(data, [2, 0], version)
    assert not any(map(is_unchanged, world.project.episodes.all()))
    run("1,reject 2,keep")
    assert verdicts(world) == ["keep", "keep"]
    assert [row["decided_by"] for row in world.table().values()] == ["import", "expert"]
    verify(world.out, data)
    keepset("log", "check")
    records = Record.objects.count()
    run("1,reject 2,keep")
    assert Record.objects.count() == records


def test_a_decision_that_is_signed_again_keeps_its_grounds(world, run, data):
    write_videos(data, [0, 1])
    world.rubric += "seats: 2"
    (gold := world.folder / "noted.csv").write_text("episode,verdict,note\nep1,keep,Smooth ✓")
    world.run(data, gold=gold)
    write_videos(data, [1])
    run()
    first, again = (one.record for one in Decision.objects.order_by("pk"))
    said = again.statement["predicate"]
    assert (said["episode"], said["restates"]) == ("ep0", first.index)
    assert said["findings"] == first.statement["predicate"]["findings"]
    assert [bytes(text.content).decode() for text in again.texts.all()] == ["Smooth ✓"]


def test_going_back_to_a_rubric_signs_its_decisions_for_the_files_of_today(world, run, data):
    write_videos(data, [0, 1])
    run("ep1,keep")
    write_videos(data, [1])
    run(task="Something else")
    run()
    assert verdicts(world) == ["keep"]
    verify(world.out, data)


def test_decisions_follow_episodes_from_one_layout_to_another(world, run, data):
    run("0,reject 1,keep", write_robot(data, [0, 1], "v2.1"))
    run(path=write_robot(data, [0, 1], "v3.0"))
    assert verdicts(world) == ["reject", "keep"]


def test_a_decision_follows_a_video_into_another_container(world, run, data):
    run("ep0,keep", write_videos(data, [0]))
    with av.open(data / "ep0.mp4") as source:
        remux(source, data / "first.mkv")
    (data / "ep0.mp4").unlink()
    run()
    assert world.table()["first"]["verdict"] == "keep"


def test_demos_keep_their_decisions_when_their_hdf5_file_grows(world, run, data):
    data.mkdir(parents=True)

    def add(number):
        with h5py.File(data / "lift.hdf5", "a") as file:
            demo = file.create_group(f"data/demo_{number}")
            demo["actions"] = joints(12) * (number + 1)
            demo["obs/agentview_image"] = np.ascontiguousarray(take(number).frames)

    add(0)
    run("demo_0,keep")
    add(1)
    run()
    assert verdicts(world) == ["keep", PENDING]


def test_footage_that_was_encoded_again_and_renumbered_takes_no_label_by_its_number(
    world, run, data
):
    write_robot(data, range(4))
    run(labels := "0,keep 1,reject 2,keep")
    before = {one.name: one for one in world.project.episodes.all()}
    write_robot(data, range(1, 4), encode_again=True)
    run(labels)
    assert verdicts(world) == [PENDING] * 3
    assert world.intake("episode_000000").episode.original == before["episode_000001"]
    with pytest.raises(BadInput, match="could be either"):
        run("0,keep 1,reject 2,rework")


def test_episodes_that_were_stored_without_checksums_are_known_in_a_grown_file(world, run, data):
    run("0,keep 1,reject", write_robot(data, [0, 1]))
    Episode.objects.update(streams=[], checksum="")
    run(path=write_robot(data, [0, 5, 2]))
    assert verdicts(world) == ["keep", PENDING, PENDING]


def test_a_copy_beside_its_original_is_a_duplicate_even_in_a_later_batch(world, run, data):
    run("ep0,keep", write_videos(data, [0]))
    (data / "copy.mp4").write_bytes(clip(0))
    run()
    assert world.table()["copy"]["reasons"] == "duplicate_episode"
    assert world.table()["ep0"]["verdict"] == "keep"


def test_a_recording_sent_again_after_a_repair_is_exported_in_place_of_the_old(world, run, data):
    run("ep0,keep ep1,keep", write_videos(data / "first", [0, 1]), project="lab")
    for name in ("ep0", "twice"):
        encoded_again(0, data / f"repaired/{name}.mp4")
    run(path=data / "repaired", project="lab")
    assert verdicts(world) == [PENDING, "reject"]
    judge_all(world)

    keepset("export", kept := world.folder / "kept", "--project", "lab")
    videos = {path.read_bytes() for path in kept.rglob("*.mp4")}
    assert videos == {clip(1), (data / "repaired/ep0.mp4").read_bytes()}


def test_a_repair_of_training_gold_is_not_left_sealed(world, run, data):
    run("ep0,keep", write_videos(data / "first", [0]), project="lab")
    world.project.placements.update(pool="training")
    encoded_again(0, data / "repaired/again.mp4")
    run("again,keep", data / "repaired", project="lab")
    assert list(world.project.placements.values_list("pool", flat=True)) == ["training"] * 2


@pytest.mark.parametrize("where", ["day", "another day"])
def test_an_unrelated_dataset_does_not_join_the_project_of_one_that_has_gone(
    world, run, data, where
):
    first = run("ep0,keep", write_videos(data, [0, 1])).project
    shutil.rmtree(data)
    other = write_videos(world.folder / where / data.name, [5, 6, 7])
    second = run(path=other)
    assert second.project != first
    assert "give its name with --project" in " ".join(second.remarks)
    assert run(path=other).project == second.project
    assert not first.episodes.filter(replaced=True).exists()


def test_a_dataset_that_was_encoded_again_as_a_whole_stays_in_its_project(world, run, data):
    first = run(path=write_videos(data, [0])).project
    encoded_again(0, data / "ep0.mp4").rename(data / "first.mp4")
    assert run().project == first


def test_an_archive_that_has_grown_stays_in_its_project(world, run, data):
    def packed(seeds):
        write_robot(data, seeds)
        return world.folder / shutil.make_archive(str(world.folder / "set"), "zip", data)

    run("0,keep", packed([0]))
    run(path=packed([0, 1]))
    assert verdicts(world) == ["keep", PENDING]


def test_erasing_a_renamed_episode_names_no_file_of_another(world, run, data):
    run(path=write_videos(data, [0, 1, 2]))
    run(path=write_videos(data, [1, 2]))
    erased = world.project.episodes.get(name="ep0", replaced=False)
    assert list(plan(world.project, {erased.pk}).files.sources) == [data / "ep0.mp4"]


def exported(world, *options):
    keepset("export", kept := world.folder / "kept", *options)
    return {path.read_bytes() for path in kept.rglob("*.mp4")}


def test_what_was_deleted_from_a_dataset_that_has_also_moved_is_set_aside(world, run, data):
    run(labels := "ep0,keep ep1,keep ep2,keep", write_videos(data, range(3)))
    shutil.rmtree(data)
    moved = write_videos(world.folder / "disk" / data.name, [1, 2])
    assert "What people said of them (1 label)" in " ".join(run(labels, moved).remarks)
    assert exported(world) == {clip(1), clip(2)}


def test_a_recording_that_comes_back_is_no_original_of_the_one_that_took_its_name(world, run, data):
    run("ep0,keep ep1,keep", write_videos(data, [0, 1]), project="lab")
    monday = data.rename(data.with_name("monday"))
    write_videos(data, [2, 1])
    encoded_again(1, data / "ep1.mp4")
    run("ep0,keep ep1,keep", project="lab", current_names=True)
    run(path=monday, project="lab")
    assert exported(world) == {clip(0), clip(2), (data / "ep1.mp4").read_bytes()}


def test_rows_of_deleted_episodes_are_known_though_two_folders_had_their_name(world, run, data):
    write_videos(data / "a", [0, 1])
    write_videos(data / "b", [2, 3])
    run(labels := "a/ep0,keep a/ep1,keep b/ep1,reject")
    for path in data.glob("*/ep1.mp4"):
        path.unlink()
    assert "has changed or gone: 2, such" in " ".join(run(labels).remarks)
    assert verdicts(world) == ["keep", PENDING]


def test_a_dataset_that_has_moved_goes_back_to_a_project_that_also_has_others(world, run, data):
    first = run("ep0,keep", write_videos(data, [0])).project
    run(path=write_videos(world.folder / "extra", [1]), project=first.name)
    shutil.rmtree(data)
    assert run(path=write_videos(world.folder / "disk" / data.name, [0])).project == first


def test_old_labels_are_refused_for_a_renumbered_copy_that_begins_a_project(world, run, data):
    run(labels := "ep0,keep ep1,reject", write_videos(data, range(3)))
    run(labels, write_videos(data.with_name("copy"), range(3)))
    cleaned = write_videos(data.with_name("cleaned"), [1, 2])
    with pytest.raises(BadInput, match=r"line 3: .* project data .* now ep0.* --project"):
        run(labels, cleaned)
    run(labels, cleaned, project="data")
    assert verdicts(world) == ["reject", PENDING]


def test_a_label_is_not_given_anew_when_a_later_one_makes_its_reason_graver(world, run, data):
    """It would outrank whatever an expert had said of the episode in between."""
    run("ep0,rework,dropped", write_videos(data, [0, 1]), rubric=None)
    run("ep0,rework,dropped ep1,reject,dropped", rubric=None)
    assert world.intake("ep0").episode.judgments.count() == 1
