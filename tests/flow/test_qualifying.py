"""Panels that qualify by themselves as gold grows, and that last."""

from datetime import timedelta

import pytest
from django.utils import timezone

from batches.models import Intake, IntakeSummary
from batches.panels.held_back import held_back_answers, weighted_gold
from batches.panels.progress import readiness
from batches.panels.shortlist import candidates_for
from contests.models import Panel, Round, Seat
from contests.queries import current_panel, seat_state
from evaluators.builtin.base import code_digest
from evaluators.queries import runnable
from judgments.models import Assignment, Judgment
from reviews.models import Gold
from reviews.queries import queue_of
from rubrics.queries import rubric_in_use
from tests import daily
from tests.auditing import convict, seat, submit, vote
from tests.notices import showing
from tests.snapshots import remembered
from tests.world import Scripted


@remembered
def labelled(world, *, no_round=False, **says):
    """Twenty of each kind come labelled, which is enough to qualify and too few to certify.

    The evaluator is wrong about `bad-new` and `good-new`, which that gold lacks.
    """
    world.rubric = daily.RUBRIC
    world.add_gold(each=20)
    world.enter(**{"bad-new": "keep", "good-new": "reject:task_not_completed"}, **says)
    world.run(no_round=no_round)


def states():
    return list(Round.objects.order_by("pk").values_list("state", flat=True))


def pools():
    return set(Gold.objects.values_list("placement__pool", flat=True))


@pytest.fixture
def upgrade(monkeypatch):
    def change_the_evaluator():
        monkeypatch.setattr(Scripted, "VERSION", Scripted.VERSION + 1)
        code_digest.cache_clear()
        runnable.cache_clear()

    yield change_the_evaluator
    code_digest.cache_clear()


def test_experts_ordinary_work_seats_a_panel_which_takes_over_what_waits(world):
    world.rubric = daily.RUBRIC
    world.enter()
    daily.record(world, good=32, bad=32)
    daily.label(world, 30)
    rubric = rubric_in_use(world.project)
    said = [one.verdict for one in held_back_answers(rubric, opens_sealed=True)]
    lacking = readiness(rubric).lacking
    assert lacking["task_not_completed"] == 20 - said.count("reject") > 0
    assert states() == []
    while lacking := readiness(rubric).lacking:
        assert states() == []
        daily.label(world, sum(lacking.values()))

    assert states() == ["qualified"]
    assert "sealed" not in pools()
    waiting = Intake.objects.filter(decision=None)
    assert not waiting.filter(audited=False).exists()
    assert set(IntakeSummary.objects.filter(decided_by="panel").values_list("proof")) == {("",)}


def test_a_later_batch_is_decided_and_its_audits_and_escalations_become_weighted_gold(world):
    labelled(world)
    world.rubric = daily.RUBRIC.replace("fresh_rate: 5%", "fresh_rate: 25%")
    [unsure] = daily.record(world, unsure=1)
    live = daily.record(world, good=12)
    votes = Judgment.objects.filter(source="evaluator").count()
    daily.label(world)

    assert states() == ["qualified", "unchanged"]
    gold = weighted_gold(rubric_in_use(world.project), opens_sealed=True)
    weights = {one.episode.name: weight for one, weight in gold.items()}
    audited = [name for name in live if world.intake(name).audited]
    assert [weights.get(name) for name in audited] == pytest.approx([4] * len(audited))
    assert 0 < len(audited) == len(weights) - 41
    assert weights[unsure] == 1
    # The votes that they got live were enough.
    assert Judgment.objects.filter(source="evaluator").count() == votes


def test_a_better_panel_takes_over_what_the_last_one_escalated(world):
    labelled(world, good="abstain")
    live = daily.record(world, good=6, bad=2)
    assert {world.decided(name) for name in live[:6]} == {None}
    first = Seat.objects.get()

    world.enter()
    world.run()
    assert states() == ["qualified", "qualified"]
    assert seat_state(first)[0] == "replaced"
    for intake in map(world.intake, live):
        assert intake.panel_verdict == ("keep" if "good" in intake.episode.name else "reject")
        assert bool(intake.decision) != intake.audited
    assert queue_of(world.project).count() == Intake.objects.filter(decision=None).count()


def test_a_panel_that_no_longer_qualifies_stops(world):
    labelled(world)
    world.add("bad-new", 10, label="reject,task_not_completed")
    world.add("good-new", 20, label="keep,")
    world.run()
    assert states() == ["qualified", "nobody_qualified"]
    [name] = daily.record(world, good=1)
    assert world.intake(name).panel is None
    told = world.project.notices.get(kind="panel_changed", dismissed=False)
    assert told.text.startswith("No panel qualifies")


def test_only_the_most_cautious_cut_enters_while_failures_are_few(world):
    world.rubric = daily.RUBRIC.replace("training_share: 0", "training_share: 50%")
    world.add_gold(each=12)
    world.run()
    rubric = rubric_in_use(world.project)
    few, many = ({one.name for one in candidates_for(rubric, failures=n)} for n in (35, 36))
    assert few == {"rules", "cautious-forest"}
    assert many == few | {"forest"}


def test_no_round_leaves_sealed_gold_shut_until_a_run_without_it(world):
    labelled(world, no_round=True)
    world.settle()
    assert (states(), "sealed" in pools()) == ([], True)
    world.run()
    assert (states(), "sealed" in pools()) == (["qualified"], False)


def test_after_an_upgrade_a_successor_qualifies_with_no_new_label(world, upgrade):
    labelled(world)
    first = Seat.objects.get().version
    upgrade()
    world.settle()

    successor = current_panel(rubric_in_use(world.project)).seats.get().version
    assert (successor.name, successor.settings) == (first.name, first.settings)
    assert successor.digest != first.digest
    assert not Assignment.objects.filter(source="expert").exists()
    live = daily.record(world, good=3)
    assert {world.intake(name).panel_verdict for name in live} == {"keep"}


def test_a_builders_successor_qualifies_once_its_runner_has_registered_it(world, monkeypatch):
    [builder] = seat(world, "seat")
    for module in ("evaluators.queries", "evaluators.remote", "batches.panels.rounds"):
        monkeypatch.setattr(f"{module}.view_version", lambda: "upgraded")
    [name] = submit(world, good=1)
    assert world.decided(name) is None

    outdated, builder.digest = builder.digest, builder.register("seat").json()["digest"]
    assert builder.get(f"versions/{builder.digest}").json()["follows"] == outdated
    world.settle()
    vote(world, builder)
    assert world.decided(name) == ("keep", "panel")
    assert builder.seats() == ["serving"]


def test_a_round_does_not_wait_for_a_builder_whose_runner_has_stopped(world, monkeypatch):
    [builder] = seat(world, "seat")
    for module in ("evaluators.queries", "evaluators.remote", "batches.panels.rounds"):
        monkeypatch.setattr(f"{module}.view_version", lambda: "upgraded")
    builder.register("seat")
    world.settle()
    assert states()[-1] == "voting"

    earlier = timezone.now() - timedelta(minutes=16)
    Round.objects.update(closes_at=earlier)
    Assignment.objects.filter(state="open").update(offered_at=earlier)
    world.settle()
    assert "voting" not in states()


def test_after_an_alarm_the_others_qualify_and_the_unseated_version_does_not(world):
    labelled(world)
    world.enter(other="keep")
    world.run()
    daily.record(world, good=1)
    fallen = current_panel(rubric_in_use(world.project)).seats.get()
    assert showing(world.project, "panel_changed")
    convict(panel=fallen.panel)
    convict(fallen)
    assert showing(world.project, "side_off")
    assert not showing(world.project, "panel_changed")
    world.settle()

    assert not showing(world.project, "side_off")
    assert states()[-1] == "qualified"
    assert Panel.objects.latest("pk").seats.get().version != fallen.version


def test_a_large_label_file_is_tried_for_a_certificate_before_the_seated_panel_is_asked(world):
    labelled(world)
    world.add("bad", 62, label="reject,task_not_completed")
    world.add("good", 4, label="keep,")
    live = daily.record(world, good=3)

    assert states() == ["qualified", "certified"]
    assert {world.intake(name).certified for name in live} == {True}


def test_gold_whose_files_are_away_does_not_unseat_the_panel(world):
    labelled(world)
    panel = Panel.objects.get()
    world.data.rename(world.folder / "away")
    world.data, world.tasks, world.labels = world.folder / "tuesday", {}, {}
    world.data.mkdir()
    world.tasks = {f"unused-{n}": "" for n in range(50)}
    [name] = world.add("good")
    world.tasks = {name: "good"}
    world.enter(other="keep")
    world.run(project=world.project.name)

    assert states() == ["qualified", "cancelled"]
    assert current_panel(rubric_in_use(world.project)) == panel
