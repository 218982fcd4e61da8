"""What a label does to an episode that waits, that an expert has, or that is decided."""

import pytest

from accounts.actions import OWNER, ensure_user
from batches.gold import freeze_finished_prefix
from batches.models import Batch, Decision, Intake
from batches.panels.held_back import held_back_answers
from judgments.models import Judgment
from operations.log_check.checking import check_project
from records.models import Record
from reviews.exposure import expose_all
from reviews.gold import labels_left_out
from reviews.models import Gold, Review
from reviews.queries import current_gold
from rubrics.queries import rubric_in_use
from tests import reviewing
from tests.labelling.conftest import truthfully

FAILED = {"reason": "task_not_completed"}


@pytest.fixture
def monday(terminal):
    terminal.record("mon")
    return terminal


def said_of(assignment, verdict, **more):
    episode = assignment.episode
    return [{"episode": episode.name, "digest": episode.digest, "verdict": verdict, **more}]


def recorded(assignment):
    return Intake.objects.get(episode=assignment.episode).decision.record.statement["predicate"]


def held_back(world):
    return sorted(
        one.verdict for one in held_back_answers(rubric_in_use(world.project), opens_sealed=True)
    )


def test_a_label_settles_its_review_is_not_frozen_and_changes_nothing_again(world, monday):
    rows = truthfully(monday.queue())
    assert "Labels that answer waiting episodes: 3." in monday.label(rows)
    assert monday.queue() == []
    assert held_back(world) == ["keep", "keep", "reject"]
    assert not Gold.objects.exists()
    assert not labels_left_out(rubric_in_use(world.project)).exists()
    signed = Decision.objects.first().record.statement["predicate"]
    assert (signed["decided_by"], signed["expert_asked_because"]) == ("import", "no_panel")

    records = Record.objects.count()
    for again in (rows, rows[::-1]):
        assert "change nothing: 3." in monday.label(again)
    assert (Judgment.objects.count(), Record.objects.count()) == (3, records)
    assert not check_project(world.project).faults


@pytest.mark.parametrize("frozen_first", [False, True])
def test_a_changed_row_corrects_the_decision_and_the_gold(world, monday, frozen_first):
    rows = truthfully(monday.queue())
    monday.label(rows)
    if frozen_first:
        freeze_finished_prefix(Batch.objects.get(), actor=None)
    said = monday.label([monday.row("mon", 0, "reject", **FAILED)])
    assert "replace what people had said: 1." in said
    monday.label(rows)

    assert monday.decided()["mon", 0] == "reject"
    assert held_back(world) == ["keep", "reject", "reject"]
    freeze_finished_prefix(Batch.objects.get(), actor=None)
    gold = current_gold(rubric_in_use(world.project))
    assert sorted(gold.values_list("judgment__verdict", flat=True)) == held_back(world)


def test_an_expert_who_has_the_episode_on_screen_is_still_heard(world, monday):
    expert = world.client()
    begun = reviewing.take(expert, world.project)
    assert "at work on the same episode: 1." in monday.label(said_of(begun, "keep"))
    assert begun.episode.digest not in [row["digest"] for row in monday.queue()]
    assert monday.decided() == {}

    reviewing.answer(expert, begun, "reject", FAILED)
    reviewing.seal_now(begun)
    world.settle()
    signed = recorded(begun)
    assert (signed["verdict"], signed["decided_by"]) == ("reject", "expert")
    assert [one["source"] for one in signed["judgments"]] == ["import", "expert"]


def test_the_label_stands_alone_once_that_expert_has_left(world, monday):
    begun = reviewing.take(world.client(), world.project)
    monday.label(said_of(begun, "keep"))
    reviewing.lapse()
    world.settle()
    assert world.decided(begun.episode.name) == ("keep", "import")


def test_an_answer_that_waits_for_a_second_opinion_is_weighed_with_the_label(world, monday):
    world.client("colleague")
    first = reviewing.take(expert := world.client(), world.project)
    reviewing.answer(expert, first, "reject", FAILED)
    reviewing.seal_now(first)
    reviewing.lapse()
    world.settle()
    assert monday.decided() == {}

    for _ in range(2):
        monday.label(said_of(first, "keep"))
        signed = recorded(first)
        assert (signed["verdict"], signed["experts"]["agreement"]) == ("reject", "split")
        assert [one["verdict"] for one in signed["judgments"]] == ["reject", "keep"]
    assert len(monday.queue()) == 2


def test_labels_given_after_advice_are_held_back_only_if_vouched_blind(world, monday):
    expose_all(ensure_user(OWNER), Intake.objects.filter(episode__name="episode_000002"))
    rows = truthfully(monday.queue())
    assert "advice on them had been seen: 1." in monday.label(rows)
    assert len(monday.decided()) == 3
    assert held_back(world) == ["keep", "keep"]
    freeze_finished_prefix(Batch.objects.get(), actor=None)
    assert Gold.objects.count() == 2

    assert "advice" not in monday.label(rows, "--blind-labels")
    assert held_back(world) == ["keep", "keep", "reject"]


def test_reasons_shape_a_rubric_that_nobody_wrote_and_nothing_is_judged_again(world, terminal):
    def classes():
        return sorted(rubric_in_use(world.project).definition.classes)

    terminal.record("mon", rubric=None)
    terminal.record("tue", rubric=None)
    asked = Review.objects.count()
    terminal.label([terminal.row("mon", 0, "reject"), terminal.row("mon", 1, "keep")])
    assert world.project.rubrics.count() == 1

    assert "are: slipped." in terminal.label([terminal.row("mon", 2, "reject", reason="Slipped")])
    typo = [terminal.row("tue", 0, "reject", reason="sliped")]
    terminal.label(typo)
    terminal.label([terminal.row("tue", 1, "rework", reason="late", group="evening")])
    assert classes() == ["sliped", "slipped"]
    terminal.label([terminal.row("tue", 0, "reject", reason="slipped")])
    terminal.label(typo)
    assert classes() == ["slipped"]

    assert world.intake("episode_000001").episode.group == "evening"
    assert (Intake.objects.count(), len(terminal.decided()), len(terminal.queue())) == (6, 5, 1)
    assert Review.objects.exclude(purpose="correction").count() == asked


def test_work_that_fails_is_reported_and_the_labels_are_kept(world, monday, monkeypatch):
    rows = truthfully(monday.queue("--limit", 1))
    with monkeypatch.context() as patch:
        patch.setattr("jobs.actions.TRIES", 1)
        patch.setattr("batches.flow.advance", lambda _: 1 / 0)
        assert "Some work failed" in monday.label(rows, code=1)
    monday.label(rows)
    assert len(monday.decided()) == 1
