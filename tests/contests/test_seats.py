from datetime import timedelta

import pytest
from django.utils import timezone

from batches.automation import gold_of
from batches.gold import draw_gold, freeze_finished_prefix
from batches.models import Batch
from contests.actions import close_contest
from contests.models import Panel
from contests.queries import split
from contests.voiding import consequences
from judgments.models import Assignment
from reviews.models import Gold
from tests.building import Builder, close, hold_contest
from tests.notices import showing
from tests.reviewing import answer_truthfully

ALWAYS = {
    "keep": {"bad": "keep"},
    "reject": {"good": "reject:task_not_completed"},
    "abstain": {"good": "abstain", "bad": "abstain"},
    "crash": {"good": "crash", "bad": "crash"},
}


def seat_without_live_work(world, contest, builder):
    builder.compete(contest)
    close_contest(contest, gold_of(world.batches[0]))
    world.settle()
    builder.work()
    world.settle()


def test_a_builder_is_seated_judges_live_and_the_records_say_whose_claim_it_is(arena, contest):
    builder = Builder(arena)
    builder.compete(contest)
    close(arena, contest, builder)

    assert builder.seats() == ["serving"]
    assert list(map(arena.decided, arena.live)) == [("keep", "panel"), ("reject", "panel")]
    certificate = contest.record.statement["predicate"]
    assert certificate["candidates"][0]["claimed_by"] == str(builder.user.public_id)
    assert "builder's claim" in certificate["caveat"]
    assert "a panel is certified" in builder.get("notices").text

    rubric = contest.rubric.definition
    assert consequences(rubric.model_copy(update={"seats": 2}), arena.project) == []
    assert consequences(rubric.model_copy(update={"gates": ()}), arena.project) == [
        "The change to gates voids the seat of builder."
    ]
    gold, *_ = consequences(rubric.model_copy(update={"task": "Juggle."}), arena.project)
    assert gold == "The change to task voids all gold: 22 episodes to label again."


def test_evaluators_that_always_say_the_same_win_no_automation(arena, contest):
    builders = [Builder(arena, name, **says) for name, says in ALWAYS.items()]
    for builder in builders:
        builder.compete(contest)
    close(arena, contest, *builders)
    assert (contest.state, list(map(arena.decided, arena.live))) == ("nobody_qualified", [None] * 2)


@pytest.mark.parametrize(("allowed", "state"), [(1, "nobody_qualified"), (2, "certified")])
def test_an_outside_builder_holds_no_more_seats_than_the_contest_allows(world, allowed, state):
    world.add("good", 6, label="keep,")
    for kind in ("slip", "drop"):
        world.add(kind, 10, label="reject,task_not_completed")
    world.run(no_round=True)
    contest = hold_contest(world, seats_per_builder=allowed)
    # Each is blind to one failure, so only the two together are safe.
    versions = [Builder(world, slip="keep"), Builder(world, drop="keep")]
    versions[1].digest = versions[1].register("other").json()["digest"]
    for version in versions:
        version.compete(contest, keep_others=True)
    close(world, contest, *versions)
    assert contest.state == state


def test_the_first_lease_opens_the_sealed_pool_and_with_none_it_stays_sealed(arena, contest):
    builder, sealed = Builder(arena), Gold.objects.filter(placement__pool="sealed")
    before = sealed.count()
    for leases, left in ((0, before), (1, 0)):
        builder.compete(contest)
        close(arena, contest)
        assert split(gold_of(arena.batches[0]), contest.rubric)[1] == []
        if leases:
            builder.lease(leases)
        Assignment.objects.filter(source="evaluator").update(deadline=timezone.now())
        arena.settle()
        contest.refresh_from_db()
        assert (contest.state, sealed.count()) == ("nobody_qualified", left)
        contest = hold_contest(arena)


def test_a_new_version_competes_while_the_old_one_serves(arena, contest):
    builder = Builder(arena)
    seat_without_live_work(arena, contest, builder)
    challenger = Builder(arena)
    challenger.digest = challenger.register("changed").json()["digest"]
    assert challenger.compete(hold_contest(arena))["state"] == "scored"
    assert (builder.work(), builder.seats(), challenger.seats()) == (2, ["serving"], [])


def test_gold_that_seats_have_judged_live_is_sealed_only_for_older_versions(world):
    world.add_gold()
    world.add("good", 6)
    world.enter()
    world.run()
    batch, before = world.batches[0], timezone.now()
    draw_gold(batch, 6)
    world.settle()
    answer_truthfully(world.client(), world)
    freeze_finished_prefix(batch, actor=Panel.objects.get().seats.get().version.builder)

    ranking, sealed = split(gold_of(batch), batch.rubric, before)
    assert sealed
    later = split(gold_of(batch), batch.rubric, timezone.now())
    assert (set(later[0]), later[1]) == ({*ranking, *sealed}, [])


@pytest.mark.parametrize(
    ("choice", "hours", "waits_for"),
    [
        ("deadline", 1, "evaluator"),
        ("deadline", 25, "expert"),
        ("hold", 25, "evaluator"),
        ("experts", 1, "expert"),
    ],
)
def test_the_customer_is_told_of_a_silent_seat_and_chooses(
    arena, contest, monkeypatch, choice, hours, waits_for
):
    builder = Builder(arena)
    seat_without_live_work(arena, contest, builder)
    assert not arena.project.notices.filter(kind="seat_silent").exists()
    Batch.objects.update(when_silent=choice)
    monkeypatch.setattr("judgments.actions.OUTAGE", timedelta.max)
    began = timezone.now()
    for hour in range(1, hours + 1, 8):
        monkeypatch.setattr(timezone, "now", lambda hour=hour: began + timedelta(hours=hour))
        arena.settle()

    told = arena.project.notices.filter(kind="seat_silent").values_list("builder", flat=True)
    assert set(told) == {None, builder.user.pk}
    assert [one.source for one in Assignment.objects.filter(state="open")] == [waits_for] * 2
    if waits_for == "evaluator":
        assert len(showing(arena.project, "seat_silent")) == 2
        began += timedelta(minutes=1)
        builder.judge(builder.lease()[0])
        assert not showing(arena.project, "seat_silent")


def test_a_seat_is_not_silent_for_our_being_down(arena, contest, monkeypatch):
    seat_without_live_work(arena, contest, Builder(arena))
    back = timezone.now() + timedelta(hours=2)
    monkeypatch.setattr(timezone, "now", lambda: back)
    arena.settle()
    assert not arena.project.notices.filter(kind="seat_silent").exists()
