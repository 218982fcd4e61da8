"""Audits while files, gates and rubrics change under them."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from audits.evidence import observe
from audits.models import Alarm, Evidence
from audits.recalls import recall_all
from batches.gold import draw_gold, freeze_finished_prefix
from batches.models import Intake
from contests.models import Seat
from judgments.models import Judgment
from reviews.models import Gold
from rubrics.answers import Answer, Failure
from tests.auditing import convict, review, seat, submit, vote


def change_rubric(world, old, new):
    assert old in world.rubric
    world.rubric = world.rubric.replace(old, new)
    world.run(no_round=True)


def test_a_new_rubric_version_neither_lifts_a_recall_nor_makes_it_gold(world):
    [builder] = seat(world, "seat")
    builder.says["bad-new"] = "keep"
    live = submit(world, **{"bad-new": 6})
    vote(world, builder)
    recall_all(Intake.objects.all(), why="A test.", cause=Seat.objects.get().panel.round.record)
    world.settle()
    recalled = [name for name in live if world.decided(name) is None]
    assert len(recalled) == 6

    change_rubric(world, "extends: default", "seats: 2\nextends: default")
    vote(world, builder)
    assert set(map(world.decided, recalled)) == {None}
    review(world)
    change_rubric(world, "false_drop: 40%", "false_drop: 30%")
    batch = world.intake(live[0]).batch
    draw_gold(batch, 100)
    review(world)
    freeze_finished_prefix(batch, actor=None)
    assert not Gold.objects.filter(episode__name__in=recalled).exists()


def test_an_audit_that_was_voted_on_under_two_rubric_versions_counts_once(world):
    [builder] = seat(world, "seat", fresh_rate=1)
    submit(world, good=1)
    vote(world, builder)
    change_rubric(world, "extends: default", "seats: 2\nextends: default")
    vote(world, builder)
    review(world)
    change_rubric(world, "seats: 2\n", "")
    review(world)
    assert Evidence.objects.filter(seat=None).count() == 1


def test_a_replay_whose_files_have_gone_is_no_catch_and_holds_up_no_vote(world):
    [builder] = seat(world, "seat", replay_rate=1)
    gold = list(world.tasks)
    live = world.add("good", 2)
    for name in gold:
        (world.data / f"{name}.mp4").unlink()
        del world.tasks[name], world.labels[name]
    world.run(no_round=True, project=world.project.name)
    vote(world, builder)
    assert set(map(world.decided, live)) == {("keep", "panel")}
    assert not Evidence.objects.exists()


def test_a_recall_reaches_back_to_the_first_vote_of_the_drift(world):
    """Audits count in the order that they were sent, and a seat may answer in any."""
    [builder] = seat(world, "seat")
    before = Judgment.objects.aggregate(at=Max("created_at"))["at"]
    [name] = submit(world, good=1)
    vote(world, builder)
    one, at = Seat.objects.get(), timezone.now() + timedelta(hours=1)
    word = Answer(verdict="reject", failures=[Failure(reason="task_not_completed")])
    episode = Gold.objects.first().episode
    # A detector hears only one episode of a session.
    episode.group = ""
    with transaction.atomic():
        while not Alarm.objects.exists():
            observe(one.panel, one, "keep", word=word, episode=episode, intake=None, voted_at=at)
            at = before
    world.settle()
    assert world.decided(name) is None


def test_fresh_audits_go_on_becoming_gold_after_the_panel_has_fallen(world):
    seat(world, "seat", fresh_rate=1)
    convict(Seat.objects.get())
    live = submit(world, bad=16)
    review(world)
    assert Gold.objects.filter(episode__name__in=live).count() == 16
    assert world.project.notices.filter(kind="round_possible").exists()
