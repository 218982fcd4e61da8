import shutil

import pytest

from batches.actions import ADMIT
from checks import queries, workers
from jobs import pool
from jobs.models import Job
from reviews.queries import queue_of
from tests.reviewing import answer, answer_truthfully, take


def test_a_new_task_says_what_it_voids_and_going_back_restores_it(world):
    [name] = world.add("good")
    world.run(rubric=None, task="A")
    answer_truthfully(world.client(), world)
    assert "under that version (1 expert judgment)" in world.run(rubric=None, task="B").remarks[0]
    assert queue_of(world.project).count() == 1

    world.run(rubric=None, task="A")
    assert world.run(rubric=None).rubric.definition.task == "A"
    assert world.table()[name]["verdict"] == "keep"
    assert queue_of(world.project).count() == 0


def test_an_answer_begun_under_an_older_version_counts_if_the_standard_is_the_same(world):
    [name] = world.add("good")
    world.run()
    client = world.client()
    begun = take(client, world.project)
    world.rubric += "seats: 2"
    world.run()
    answer(client, begun, "keep")
    world.settle()

    assert (world.intake(name).rubric.number, world.decided(name)) == (2, ("keep", "expert"))
    assert queue_of(world.project).count() == 0


def test_another_dataset_of_the_same_name_gets_its_own_project_unless_it_has_moved(world):
    world.add("good")
    first = world.run().project
    original = world.data
    world.data = shutil.copytree(original, world.folder / "other" / original.name)
    assert world.run().project.name == f"other/{original.name}"

    world.data = shutil.move(original, world.folder / "moved" / original.name)
    assert world.run().project == first


def test_a_keep_is_recalled_when_new_checks_make_it_fail_a_gate(world, monkeypatch):
    world.add_gold()
    [name] = world.add("good")
    world.enter()
    world.run()
    measure = workers.measure

    def finds_no_video(episode, read=None):
        return measure(episode.model_copy(update={"root": world.folder}))

    monkeypatch.setattr(workers, "measure", finds_no_video)
    monkeypatch.setattr(queries, "version", lambda: "upgraded")
    world.run()

    assert world.decided(name) == ("reject", "gate")
    recall = world.intake(name).decision.supersedes.recall
    assert recall.index in [line["index"] for line in world.bundle_lines()]


def test_a_run_that_is_resumed_owes_each_episode_one_measuring(world, monkeypatch):
    def interrupt(**_):
        raise KeyboardInterrupt

    world.add("good", 2)
    monkeypatch.setattr(pool, "finish", interrupt)
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            world.run(world.data)
    assert Job.objects.filter(task=ADMIT).count() == 2
