"""Replays and fresh audits, while nothing is wrong."""

from datetime import timedelta

import pytest

from audits.models import Evidence, Replay
from batches.models import Decision
from contests.models import Seat
from inputs.errors import BadInput
from reviews.models import Gold, Placement
from tests.auditing import convict, review, seat, submit, vote
from tests.building import hold_contest
from tests.notices import showing
from tests.reviews.test_blind import shape


def test_each_piece_of_retired_gold_is_judged_again_once_and_decides_nothing(world):
    [builder] = seat(world, "seat", replay_rate=1)
    decisions = Decision.objects.count()
    submit(world, good=18)
    leased = builder.lease()
    assert (len(leased), all(shape(one) == shape(leased[0]) for one in leased)) == (18 + 16, True)
    for assignment in leased:
        builder.judge(assignment)
    world.settle()

    retired = Gold.objects.filter(placement__pool="retired").values_list("episode", flat=True)
    assert sorted(Evidence.objects.values_list("episode", flat=True)) == sorted(retired)
    assert Decision.objects.count() == decisions + 18
    assert "running out" in showing(world.project, "replays_low")[0]
    convict(Seat.objects.get())
    assert not showing(world.project, "replays_low")


def test_a_replay_shares_a_live_votes_place_and_all_are_held_back_alike(world, settings):
    [builder] = seat(world, "seat", replay_rate=0.5)
    settings.KEEPSET_REPLAY_DELAY_S = 10**8
    live = [world.intake(name).episode.assignments.get() for name in submit(world, good=16)]
    replays = [one.assignment for one in Replay.objects.filter(assignment__state="open")]
    assert builder.lease() == []
    assert set() < {one.position for one in replays} < {one.position for one in live}
    assert all(one.deadline - one.offered_at == timedelta(hours=24) for one in live + replays)


def test_built_in_seats_get_replays_too(world):
    world.rubric = world.rubric.replace("replay_rate: 0", "replay_rate: 1")
    world.add_gold()
    world.add("good", 3)
    world.enter()
    world.run()
    assert Evidence.objects.filter(source="replay", missed=False).count() == 3


def test_a_weight_must_name_a_critical_class(world):
    world.add("good")
    world.rubric = world.rubric.replace("replay_rate: 0", "replay_weights: {gremlins: 2}")
    with pytest.raises(BadInput, match="'gremlins' is not a critical class"):
        world.run()


def test_a_session_is_heard_once_for_each_class(world):
    [builder] = seat(world, "seat", fresh_rate=1)
    world.add("bad", 3, group="monday")
    world.add("good", 2, group="monday")
    world.add("bad", 1)
    world.run(no_round=True)
    vote(world, builder)
    review(world)
    heard = Evidence.objects.filter(seat=None).values_list("episode__group", "stratum")
    assert sorted(heard) == [
        ("", "task_not_completed"),
        ("monday", "(gold keeps)"),
        ("monday", "task_not_completed"),
    ]


def test_fresh_audits_become_gold_until_a_new_round_is_possible(world):
    [builder] = seat(world, "seat", fresh_rate=1)
    live = submit(world, bad=16)
    vote(world, builder)
    review(world)
    gold = Gold.objects.filter(episode__name__in=live)
    assert (gold.count(), gold[0].source) == (16, "experts, in fresh audits")
    assert "new round" in showing(world.project, "round_possible")[0]

    contest = f"contests/{builder.get('contests').json()['contests'][0]['id']}"
    Placement.objects.filter(gold__in=gold).update(pool="training")
    assert builder.get(contest).json()["training_episodes"] == 0
    with pytest.MonkeyPatch.context() as later:
        later.setattr("contests.queries.AUDITS_DELAY", timedelta(0))
        assert builder.get(contest).json()["training_episodes"] == 16
    hold_contest(world)
    assert not showing(world.project, "round_possible")
