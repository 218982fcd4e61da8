import json

import pytest

from batches.gold import freeze_finished_prefix
from batches.models import Batch, Decision
from inputs.errors import BadInput
from judgments.models import Judgment
from operations.log_check.checking import check_project
from reviews.models import Gold
from tests.test_label_formats import annotation, task
from tests.world import video


def decided():
    rows = Decision.objects.order_by("pk").values_list("intake__episode__name", "verdict")
    return dict(rows)


@pytest.fixture
def folder(world):
    (folder := world.folder / "day").mkdir()
    for index in range(3):
        (folder / f"ep{index}.mp4").write_bytes(video(index))
    return folder


def test_raters_are_kept_apart_and_other_episodes_are_counted(world, folder):
    (sheet := world.folder / "sheet.csv").write_text(
        "episode,Success,rater\nep0,TRUE,a\nep0,TRUE,b\nep0,FALSE,c\nep1,FALSE,a\nep1,TRUE,b\nep9,1,a"
    )
    for _ in range(2):
        remarks = " ".join(world.run(folder, gold=sheet).remarks)
    assert "not here, left out: 1, such as 'ep9'" in remarks
    assert "several raters: 2. They disagree on 2" in remarks
    assert decided() == {"ep0": "keep", "ep1": "reject"}
    assert Judgment.objects.filter(source="import").count() == 5
    agreements = dict(Gold.objects.values_list("episode__name", "agreement"))
    assert agreements == {"ep0": "majority", "ep1": "split"}
    assert not check_project(world.project).faults


def test_a_name_that_renumbering_left_empty_is_not_another_datasets(world, folder, terminal):
    world.run(folder)
    (folder / "ep0.mp4").unlink()
    for index in (1, 2):
        (folder / f"ep{index}.mp4").rename(folder / f"ep{index - 1}.mp4")
    (sheet := world.folder / "sheet.csv").write_text("episode,verdict\nep1,good\nep2,bad")
    with pytest.raises(BadInput, match="It was the name of ep1"):
        world.run(folder, gold=sheet)
    world.run(folder)
    assert "It was the name of ep1" in terminal("label", sheet, code=2)


def test_an_export_answers_the_queue(world, folder, terminal):
    world.run(folder)
    raters = annotation(1, "Bad", (1, 5)), annotation(2, "Bad"), annotation(3, "Bad", (1, 5))
    tasks = [task(f"/data/upload/1/0a1b2c3d-{name}.mp4", *raters) for name in ("ep0", "ep7")]
    (export := world.folder / "export.json").write_text(json.dumps(tasks))
    assert "not here, left out: 1" in terminal("label", export)
    assert "change nothing: 1" in terminal("label", export)
    assert Judgment.objects.filter(source="import").count() == 3
    word = Decision.objects.get().judgment
    assert word.settles.get().agreement == "majority"
    assert word.answer.failures[0].end_s > word.answer.failures[0].start_s == 0


def test_outcome_flags_are_labels_only_on_request_and_are_never_sealed(world, folder):
    for index in range(3, 6):
        (folder / f"ep{index}.mp4").write_bytes(video(index))
    rows = "".join(f"ep{index}.mp4,good,{index % 2}\n" for index in range(6))
    (folder / "metadata.csv").write_text("file_name,task,success\n" + rows)
    (sheet := world.folder / "sheet.csv").write_text("episode,verdict\nep0,keep")
    world.run(folder, gold=sheet)
    assert decided() == {"ep0": "keep"}

    world.run(folder, outcome_labels=True)
    freeze_finished_prefix(Batch.objects.get(), actor=None)
    assert [name for name, verdict in sorted(decided().items()) if verdict == "reject"] == [
        "ep2",
        "ep4",
    ]
    flags = Gold.objects.filter(judgment__judge="outcome-flags")
    assert 0 < flags.count() < 5
    assert not flags.filter(placement__pool="sealed").exists()
    assert set(flags.values_list("source", "random")) == {("the dataset's outcome flags", False)}
    assert not check_project(world.project).faults
