import pytest

from accounts.actions import OWNER, ensure_user
from audits.lots import lots_of
from audits.releases import draw_spot_check
from audits.statistics import chance_of_passing, lot_bound, sample_size
from batches.rulings import overrule
from contests.models import Seat
from inputs.errors import Conflict
from reviews.models import Gold, Review
from reviews.queries import judgments_of
from rubrics.answers import Answer
from tests.auditing import convict, is_released, review, seat, submit, vote
from tests.reviewing import answer_truthfully


def lots(world, name):
    return lots_of(world.intake(name).batch)


def test_a_clean_lot_is_released_with_a_signed_bound_and_a_bad_one_goes_to_experts(world):
    [builder] = seat(world, "seat", lot_size=12, release_limit=0.3, fresh_rate=0.15)
    builder.says["bad-new"] = "keep"
    live = submit(world, **{"good": 12, "bad-new": 12})
    with pytest.raises(Conflict, match="await votes"):
        draw_spot_check(lots(world, live[0])[0])
    vote(world, builder)

    clean, bad = lots(world, live[0])
    if clean.intakes.filter(episode__name__contains="bad").exists():
        clean, bad = bad, clean
    audits = set(clean.audited)
    size = max(sample_size(12, 0.3), len(audits))
    assert (clean.kept.count() + len(audits), chance_of_passing(12, size, 0.3, 0)) == (12, 1)
    check = draw_spot_check(clean)
    assert set() < audits < set(check.sample.all())
    assert check.sample.count() == size < 12
    review(world)

    check.refresh_from_db()
    signed = check.release.statement["predicate"]
    assert signed["critical_share_at_most"] == lot_bound(12, size, 0) <= 0.3
    assert "at 95% confidence" in signed["statement"]
    assert not is_released(clean.batch)
    with pytest.raises(Conflict, match="one draw"):
        draw_spot_check(clean)

    failed = draw_spot_check(bad)
    review(world)
    failed.refresh_from_db()
    assert (failed.state, bad.kept.count(), clean.kept.count()) == ("failed", 0, 12 - size)
    review(world)
    assert {world.decided(name) for name in live[12:]} == {("reject", "expert")}
    assert is_released(clean.batch)
    assert not Gold.objects.filter(episode__intakes__sent_for__gt="").exists()

    world.run(no_round=True)
    failed.refresh_from_db()
    bundled = {line["index"] for line in world.bundle_lines()}
    assert {check.release.index, failed.failure.index, failed.release.index} <= bundled


def test_a_critical_find_in_a_spot_check_gets_a_second_label(world):
    [builder] = seat(world, "seat")
    builder.says["bad-new"] = "keep"
    [name] = submit(world, **{"bad-new": 1})
    vote(world, builder)
    experts = [world.client(who) for who in "ab"]
    draw_spot_check(lots(world, name)[0])
    world.settle()
    for expert in experts:
        answer_truthfully(expert, world)
    assert judgments_of(Review.objects.get(purpose="spot_check")).count() == 2


def test_after_an_alarm_fresh_audits_are_no_part_of_the_sample(world):
    [builder] = seat(world, "seat", fresh_rate=1)
    [name] = submit(world, good=1)
    vote(world, builder)
    assert lots(world, name)[0].audited.count() == 1
    convict(Seat.objects.get())
    assert lots(world, name)[0].audited.count() == 0


def test_lifting_a_ruling_after_the_draw_sends_the_panels_keep_to_an_expert(world):
    [builder] = seat(world, "seat")
    builder.says["bad-new"] = "keep"
    [name] = submit(world, **{"bad-new": 1})
    vote(world, builder)
    overrule(world.intake(name), Answer(verdict="reject"), actor=ensure_user(OWNER))
    [lot] = lots(world, name)
    draw_spot_check(lot)
    review(world)
    assert is_released(lot.batch)

    overrule(world.intake(name), Answer(verdict="abstain"), actor=ensure_user(OWNER))
    assert world.decided(name) is None
    assert not is_released(lot.batch)
    review(world)
    assert world.decided(name) == ("reject", "expert")
