"""The release, through the real flow."""

from math import log1p

import pytest

from accounts.actions import OWNER, ensure_user
from accounts.draws import uniform
from audits.models import Release
from audits.recalls import recall_all
from audits.release import actions
from audits.release.status import is_weaker, labels_later, labels_owed, outlooks, statement_of
from batches import flow
from batches.gold import draw_gold
from batches.models import UNPROVED, Batch, Intake, IntakeSummary
from batches.rulings import overrule
from batches.scheduling import set_state
from checks.models import Measured
from contests.models import Panel
from inputs.errors import Conflict
from judgments.models import Assignment
from records.statements import digest
from reviews.models import Review
from reviews.queries import queue_of
from rubrics.answers import Answer
from tests import daily
from tests.auditing import convict


@pytest.fixture
def owner(world):
    daily.ready(world)
    return ensure_user(OWNER)


def by_panel(**more):
    return Intake.objects.filter(decision__decided_by="panel", **more).order_by("clock")


def unproved():
    return IntakeSummary.objects.filter(UNPROVED, current=True)


def signed(release):
    return Release.objects.get(pk=release.pk).delivery.record.statement["predicate"]


def finish(world):
    while daily.label(world):
        pass


def test_experts_see_just_the_decisions_that_the_level_reaches_and_the_rest_are_proved(
    world, owner
):
    before = set(by_panel())
    [outlook] = outlooks(world.project)
    assert (outlook.episodes, outlook.unproved.total) == (len(world.tasks), len(before))
    asked = Assignment.objects.filter(source="evaluator").count()

    release = daily.release(world)

    said, key = signed(release), world.project.draw_key
    clocks = {one: -log1p(-uniform(key, "audit", one.episode.digest)) for one in before}
    assert set(by_panel()) == {one for one in before if clocks[one] > said["level"]} != set()
    assert {one.summary.proof for one in by_panel()} == {"release"}
    proved = [index for first, end in said["proves"] for index in range(first, end)]
    assert proved == sorted(one.decision.record.index for one in by_panel())
    subject = release.delivery.record.statement["subject"][0]["digest"]["sha256"]
    assert subject == digest(sorted(Intake.objects.values_list("episode__digest", flat=True)))

    failures, good = said["streams"]
    labelled = IntakeSummary.objects.filter(decided_by="expert")
    assert failures["judged"] == labelled.filter(verdict="reject").count()
    assert good["judged"] == labelled.filter(verdict="keep").count()
    reached = Intake.objects.filter(panel_verdict="reject", clock__lte=said["level"])
    assert failures["right_time"] == pytest.approx(sum(one.clock for one in reached))
    assert (said["result"], is_weaker(release)) == ("released", False)
    assert "failure task_not_completed, at most 10% were kept" in statement_of(release)
    # No evaluator hears of a sample.
    assert Assignment.objects.filter(source="evaluator").count() == asked
    assert actions.begin(world.project, actor=owner) == []


def test_a_poor_panel_costs_labels_and_never_the_bound(world, owner):
    missed = daily.record(world, **{"bad-new": 25})
    daily.release(world)
    kept = sum(world.decided(name)[0] == "keep" for name in missed)
    assert kept <= 0.1 * sum("bad" in task for task in world.tasks.values())
    assert not unproved().exists()


def test_gold_drawn_during_a_release_is_not_counted_twice_in_its_estimate(world, owner):
    release = daily.begin_release(world)
    assert labels_later(release) == release.further_labels > 0
    for batch in Batch.objects.all():
        draw_gold(batch, len(world.tasks))
    assert labels_later(release) == 0
    assert labels_owed(release) == by_panel().count()


def test_a_release_is_continued_and_what_comes_meanwhile_waits_for_the_next(world, owner):
    first = daily.begin_release(world)
    owed = labels_owed(first)
    assert owed == queue_of(world.project).count() > 0
    assert actions.begin(world.project, actor=owner) == [first]
    assert labels_owed(first) == owed

    later = daily.record(world, good=4)
    finish(world)
    assert set(unproved().values_list("name", flat=True)) <= set(later)
    assert unproved().exists()
    assert [one.batches for one in outlooks(world.project)] == [[world.intake(later[0]).batch]]
    assert daily.release(world).delivery.size == len(later)


def test_stopping_signs_the_weaker_statement_and_calls_off_the_samples(world, owner):
    decided = by_panel().count()
    release = daily.begin_release(world)
    actions.stop(release, actor=owner)
    world.settle()

    said = signed(release)
    assert said["result"] == "stopped_early"
    assert 0 < said["streams"][0]["excess"] <= said["streams"][0]["unreached"]
    assert said["level"] == Batch.objects.get().fresh_level
    assert is_weaker(Release.objects.get())
    assert not queue_of(world.project).exists()
    assert by_panel(summary__proof="release").count() == decided


def test_a_recall_leaves_at_the_level_of_its_time_and_is_waited_for(world, owner):
    release = daily.begin_release(world)
    level, last = Release.objects.get().delivery.level, by_panel().last()
    recall_all(by_panel(pk=last.pk), why="A test.", cause=Panel.objects.get().round.record)
    world.settle()
    finish(world)

    last.refresh_from_db()
    assert (last.left_at, last.decision.decided_by) == (level, "expert")
    reached = Intake.objects.filter(panel_verdict__gt="", clock__lte=signed(release)["level"])
    assert last not in reached
    streams = signed(release)["streams"]
    assert sum(one["right"] for one in streams) == reached.count()
    times = sum(one["right_time"] for one in streams)
    assert times == pytest.approx(level + sum(one.clock for one in reached))


def test_a_ruling_on_a_sample_counts_as_its_worst_case_and_lifting_it_asks_an_expert(world, owner):
    release = daily.begin_release(world)
    customer = ensure_user("customer")
    sample = by_panel(sent_for="release", panel_verdict="keep").first()
    overrule(sample, Answer(verdict="keep"), actor=customer)
    finish(world)
    assert signed(release)["streams"][0]["unknown"] == [sample.clock]
    assert signed(release)["delivery"]["ruled"] == 1

    overrule(sample, Answer(verdict="abstain"), actor=customer)
    assert world.decided(sample.episode.name) is None
    finish(world)
    amended = Intake.objects.get(pk=sample.pk).decision
    assert amended.decided_by == "expert"
    index = Release.objects.get().delivery.record.index
    assert amended.record.statement["predicate"]["amends_release"] == index
    assert index in amended.record.cited_indexes


def test_deleting_a_miss_that_an_audit_found_does_not_hide_it(world, owner):
    world.rubric = daily.RUBRIC.replace("fresh_rate: 5%", "fresh_rate: 100%")
    other = world.folder / "tuesday"
    other.mkdir()
    world.data, world.tasks = other, dict.fromkeys(world.tasks)
    found, stays = world.add("bad-new") + world.add("good")
    world.tasks = {name: world.tasks[name] for name in (found, stays)}
    world.run(project=world.project.name)
    daily.label(world)
    (other / f"{found}.mp4").unlink()
    del world.tasks[found]
    world.run(project=world.project.name)
    assert world.intake(found).state == "replaced"

    assert signed(daily.release(world))["streams"][0]["wrong"] == 1


def test_a_sample_that_a_gate_then_drops_holds_nothing_up_and_never_returns_to_the_panel(
    world, owner
):
    release = daily.begin_release(world)
    first, sample = Intake.objects.first(), by_panel(sent_for="release").last()
    copy = Measured.objects.filter(episode=sample.episode)
    copy.update(duplicate_of=first.episode)
    flow.advance(sample.pk)
    finish(world)
    assert signed(release)["delivery"]["unchecked"] == 1

    copy.update(duplicate_of=None)
    flow.advance(sample.pk)
    assert Review.objects.get(episode=sample.episode, withdrawn=False).outcome is None


def test_episodes_cannot_be_drawn_again_under_another_rubric_meanwhile(world, owner):
    daily.begin_release(world)
    world.rubric += "seats: 2"
    with pytest.raises(Conflict, match="A release is checking these episodes"):
        world.run()
    assert world.project.rubrics.count() == 1


def test_a_batch_cannot_be_left_out_by_pausing_it(world, owner):
    set_state(world.batches[0], Batch.State.PAUSED)
    with pytest.raises(Conflict, match="is paused"):
        actions.begin(world.project, actor=owner)
    assert not Release.objects.exists()


def test_a_batch_that_asked_for_it_is_a_delivery_of_its_own(world, owner):
    monday = len(world.tasks)
    world.add("good", 4)
    world.run(release_alone=True)
    releases = actions.begin(world.project, actor=owner)
    assert [one.delivery.size for one in releases] == [monday, 4]


def test_an_alarm_after_signing_names_the_release(world, owner):
    release = daily.release(world)
    convict(Panel.objects.get().seats.get())
    world.settle()
    index = release.delivery.record.index
    assert Panel.objects.get().seats.get().unseated.statement["predicate"]["amends_releases"] == [
        index
    ]
    recalls = world.project.records.filter(kind="recall")
    assert {one.statement["predicate"]["amends_release"] for one in recalls} == {index}


@pytest.mark.parametrize("unlabelled", [0, 2])
def test_a_batch_under_a_certificate_needs_no_release_and_stays_out_of_one(world, unlabelled):
    world.add_gold()
    world.add("good", unlabelled)
    world.enter()
    world.run()
    assert actions.begin(world.project, actor=ensure_user(OWNER)) == []
    daily.record(world, good=3)
    assert daily.release(world).delivery.size == 3
