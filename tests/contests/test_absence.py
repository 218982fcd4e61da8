"""Entrants who leave or stay away, and gold that cannot be shown."""

from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from accounts.models import Role
from contests.models import Panel
from judgments.models import Assignment
from reviews.models import Gold
from tests.auditing import seat, submit
from tests.building import Builder, close, code_of, hold_contest, prepare
from tests.notices import showing
from tests.web.labelling import words


@pytest.fixture
def wait(monkeypatch):
    """Move the clock on, with the server up meanwhile."""
    monkeypatch.setattr("judgments.actions.OUTAGE", timedelta.max)

    def move(world, minutes):
        then = timezone.now() + timedelta(minutes=minutes)
        monkeypatch.setattr(timezone, "now", lambda: then)
        world.settle()

    return move


def state_of(world, contest, *builders):
    world.settle()
    while sum(builder.work() for builder in builders):
        world.settle()
    contest.refresh_from_db()
    return contest.state


def members():
    return list(Panel.objects.get().seats.values_list("version__name", flat=True))


def enter_and_leave(absent, contest, step):
    absent.compete(contest) if step == "sealed" else absent.enter(contest)


def press(world, contest, **form):
    address = reverse("contest-close", args=[world.project.public_id, contest.public_id])
    return words(world.client("boss", Role.CUSTOMER).post(address, form, follow=True))


@pytest.mark.parametrize("step", ["ranking", "sealed"])
def test_a_contest_goes_on_without_an_absent_entrant(arena, contest, wait, step):
    absent, present = Builder(arena, "absent"), Builder(arena, "present")
    enter_and_leave(absent, contest, step)
    present.compete(contest)
    close(arena, contest, present)

    wait(arena, 20)
    assert state_of(arena, contest, present) == step
    assert "is waiting for absent" in absent.get("notices").text
    wait(arena, 45)

    assert state_of(arena, contest, present) == "certified"
    assert (members(), Panel.objects.get().certificate.rank) == (["present"], 1)
    assert not showing(arena.project, "entrant_absent")


def test_an_entrant_who_never_came_takes_no_share_of_the_risk(arena, contest):
    best, other = Builder(arena, "best"), Builder(arena, "other", bad="abstain")
    for builder in (best, other):
        builder.compete(contest)
    close(arena, contest, other)
    Assignment.objects.filter(judge=best.digest).update(deadline=timezone.now())
    assert state_of(arena, contest, other) == "certified"
    assert Panel.objects.get().certificate.rank == 1


def test_an_entrant_who_is_slow_or_alone_has_until_the_deadline(arena, contest, wait):
    slow, quick = Builder(arena, "slow"), Builder(arena, "quick")
    for builder in (slow, quick):
        builder.compete(contest)
    close(arena, contest)
    wait(arena, 90)
    for _ in range(3):
        slow.judge(slow.lease(1)[0])
        assert state_of(arena, contest, quick) == "sealed"
        wait(arena, 50)
    assert not Assignment.objects.filter(judgment__error="silent").exists()


def test_a_customer_may_go_on_without_the_absent_at_once(arena, contest, wait):
    absent, present = Builder(arena, "absent"), Builder(arena, "present")
    for builder in (absent, present):
        builder.compete(contest)
    close(arena, contest, present)
    assert "Nobody is absent" in press(arena, contest, without_absent="")
    wait(arena, 5)
    assert "It is waiting for absent" in press(arena, contest)
    assert "goes on without absent" in press(arena, contest, without_absent="")
    assert state_of(arena, contest, present) == "certified"


@pytest.mark.parametrize("step", ["ranking", "sealed", "answered"])
def test_a_removed_builder_holds_up_no_contest_and_wins_no_seat(arena, contest, step):
    removed, present = Builder(arena, "removed"), Builder(arena, "present", bad="abstain")
    enter_and_leave(removed, contest, "ranking" if step == "ranking" else "sealed")
    present.compete(contest)
    close(arena, contest, *([removed] if step == "answered" else []))
    arena.project.memberships.filter(user=removed.user).delete()

    assert state_of(arena, contest, present) == "certified"
    assert members() == ["present"]
    assert not Assignment.objects.filter(judge=removed.digest, state="open").exists()


def test_a_removed_builders_links_end_at_once(world, small):
    builder = Builder(world)
    builder.enter(small)
    [example, *_] = builder.get(f"contests/{small.public_id}/training").json()["examples"]
    links = [one["episode"]["signals"] for one in (example, builder.lease(1)[0])]
    assert [builder.get(link).status_code for link in links] == [200, 200]
    world.project.memberships.filter(user=builder.user).delete()
    assert [code_of(builder.get(link))[1] for link in links] == ["link_expired"] * 2


def hide(world, pool, count):
    """Move away the files of this many bad episodes, and return a way to put them back."""
    gold = Gold.objects.filter(placement__pool=pool, judgment__verdict="reject")[:count]
    files = [world.data / f"{one.episode.name}.mp4" for one in gold]
    for file in files:
        file.rename(world.folder / file.name)
    return lambda: [(world.folder / file.name).rename(file) for file in files]


def test_an_episode_that_we_cannot_show_counts_neither_way(world):
    contest, builder = hold_contest(prepare(world, ranking=2, sealed=9)), Builder(world)
    builder.enter(contest)
    close(world, contest)
    hide(world, "ranking", 1)
    hide(world, "sealed", 1)

    assert state_of(world, contest, builder) == "certified"
    scorecard = contest.candidates.get().scorecard
    assert (scorecard["examples"], scorecard["errors"]) == (3, 0)
    proof = Panel.objects.get().certificate.false_accepts["task_not_completed"]
    assert (proof.misses, proof.n) == (0, 8)
    assert contest.record.statement["predicate"]["gold"]["sealed_left_out"] == 1


def test_a_round_that_lacks_too_much_gold_is_held_until_the_files_are_back(arena, contest):
    builder = Builder(arena)
    builder.compete(contest)
    close(arena, contest)
    put_back = hide(arena, "sealed", 3)

    assert state_of(arena, contest, builder) == "sealed"
    assert "could not show 3 of the sealed" in arena.project.notices.get(builder=None).text
    assert "still changed or gone" in press(arena, contest)
    put_back()

    assert state_of(arena, contest, builder) == "certified"
    proof = Panel.objects.get().certificate.false_accepts["task_not_completed"]
    assert (proof.misses, proof.n) == (0, 8)


def test_a_sealed_episode_that_fails_to_play_once_is_sent_again(arena, contest, monkeypatch):
    builder = Builder(arena)
    builder.compete(contest)
    close(arena, contest)
    with monkeypatch.context() as broken:
        broken.setattr("evaluators.media.seen_signals", lambda source: 1 / 0)
        broken.setattr("evaluators.media.logger.disabled", True)
        [assignment] = builder.lease(1)
        assert code_of(builder.get(assignment["episode"]["signals"]))[1] == "our_fault"

    assert state_of(arena, contest, builder) == "certified"
    assert Panel.objects.get().certificate.automation == 1


def test_a_seated_builder_cannot_tell_ranking_work_by_its_entrys_count(world):
    [ann] = seat(world, "seat")
    submit(world, good=2)
    entry = ann.enter(hold_contest(world)).json()
    for assignment in ann.lease(5):
        ann.judge(assignment)
        assert ann.get(f"entries/{entry['id']}").json() == entry
    ann.work()
    world.settle()
    assert ann.get(f"entries/{entry['id']}").json()["answered"] == entry["of"]
