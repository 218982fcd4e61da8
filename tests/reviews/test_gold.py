from collections import Counter
from itertools import takewhile

import numpy as np
import pytest
from click.testing import CliRunner

from accounts.actions import ensure_user
from accounts.models import Role
from batches.gold import correct_gold, draw_gold, freeze_finished_prefix
from batches.models import Intake
from batches.order import set_order
from checks.models import Measured
from jobs.actions import run
from jobs.models import Job
from judgments.actions import Refused
from judgments.models import Judgment
from keepset.cli import main
from reviews.actions import stop_waiting
from reviews.models import Gold, Review
from reviews.queries import awaiting_more, current_gold
from rubrics.answers import Answer
from tests.footage import scene, write_video
from tests.reviewing import answer, answer_truthfully, post, take, truth

FAILURE = {"reason": "task_not_completed"}


def freeze(world):
    return freeze_finished_prefix(world.batches[0], actor=ensure_user("customer"))


def in_order():
    return list(Intake.objects.order_by("position").values_list("episode__name", flat=True))


def gold_names():
    return set(Gold.objects.values_list("episode__name", flat=True))


def test_one_person_gets_from_import_to_frozen_gold_and_signed_decisions(world):
    world.add("good", 4)
    world.add("bad", 4)
    world.run()
    answer_truthfully(world.client("owner", Role.CUSTOMER, Role.EXPERT), world)

    assert freeze(world) == 8
    assert set(Gold.objects.values_list("agreement", flat=True)) == {"single"}
    world.run()
    decided = Counter((row["verdict"], row["decided_by"]) for row in world.table().values())
    assert decided == {("keep", "expert"): 4, ("reject", "expert"): 4}
    bundle, key = world.out / "bundle.zip", world.out / "public.pem"
    assert CliRunner().invoke(main, f"verify {bundle} --key {key}").exit_code == 0


def test_a_split_goes_to_a_third_expert_and_every_judgment_is_kept(world):
    [name] = world.add("bad")
    world.run()
    first, second, third = (world.client(who) for who in "abc")
    answer(first, take(first, world.project), "reject", FAILURE)
    world.settle()
    assert (take(first, world.project), world.decided(name)) == (None, None)
    for client in (second, third):
        answer(client, take(client, world.project), "keep")
        world.settle()

    assert world.decided(name) == ("keep", "expert")
    signed = world.intake(name).decision.record.statement["predicate"]
    assert [said["verdict"] for said in signed["judgments"]] == ["reject", "keep", "keep"]
    assert signed["experts"] == {"agreement": "majority", "standing": 1}
    freeze(world)
    assert Gold.objects.get().agreement == "majority"


def test_two_experts_who_split_do_not_wait_for_a_third_who_does_not_exist(world):
    [name] = world.add("bad")
    world.run()
    first, second = world.client("a"), world.client("b")
    answer(first, take(first, world.project), "reject", FAILURE)
    world.settle()
    answer(second, take(second, world.project), "keep")
    world.settle()
    assert (world.decided(name), Review.objects.get().agreement) == (("reject", "expert"), "split")


@pytest.mark.parametrize("end", ["leaves", "skips", "is given up on"])
def test_a_second_label_is_not_awaited_for_ever(world, end):
    [name] = world.add("bad")
    world.run()
    first, second = world.client("a"), world.client("b")
    answer_truthfully(first, world)
    assert world.decided(name) is None

    if end == "leaves":
        world.project.memberships.filter(user=ensure_user("b")).delete()
    elif end == "skips":
        post(second, take(second, world.project), "skip", cause="conflict")
    else:
        assert stop_waiting(awaiting_more(world.project)) == 1
    world.settle()
    assert (world.decided(name), Review.objects.get().agreement) == (("reject", "expert"), "single")


def test_only_the_finished_prefix_of_the_order_freezes(world):
    world.add("good", 5)
    world.run()
    client, order = world.client(), in_order()
    while assignment := take(client, world.project):
        if assignment.episode.name == order[2]:
            post(client, assignment, "skip", cause="unsure")
        else:
            truth(client, assignment)
    world.settle()
    freeze(world)
    assert gold_names() == set(order[:2])


def test_a_draw_sends_experts_the_next_of_the_order_whatever_the_panel_said(world):
    world.add_gold()
    live = {*world.add("good", 5), *world.add("unsure", 3)}
    world.enter()
    world.run()
    before = gold_names()
    assert draw_gold(world.batches[0], 4).count == 4
    world.settle()
    answer_truthfully(world.client(), world)

    assert freeze(world) == 4
    assert gold_names() - before == set([name for name in in_order() if name in live][:4])


@pytest.mark.parametrize("scope", ["pool", "groups"])
def test_worst_first_work_comes_first_and_is_never_held_out_gold(world, scope):
    world.rubric = world.rubric.replace("training_share: 0", f"training_share: 0, scope: {scope}")
    names = world.add("good", 8)
    worst = names[:3]
    for number, name in enumerate(worst):
        overexposed = np.minimum(scene(20, seed=90 + number), 63) * 4 + 3
        write_video(world.data / f"{name}.mp4", overexposed)
    world.run()
    set_order(world.batches[0], worst_first=True)
    client = world.client()
    answer_truthfully(client, world, most=2)
    set_order(world.batches[0], worst_first=False)
    answer_truthfully(client, world)

    taken = Judgment.objects.order_by("assignment__leased_at").values_list("episode__name")
    assert {name for (name,) in taken[:3]} == set(worst)
    freeze(world)
    before_the_first_chosen = takewhile(lambda name: name not in worst, in_order())
    assert gold_names() == set(names[3:] if scope == "pool" else before_the_first_chosen)


def test_wrong_gold_is_superseded_with_its_decision(world):
    [name] = world.add("bad", label="reject,task_not_completed")
    world.run()
    wrong, customer = Gold.objects.get(), ensure_user("customer")
    corrected = correct_gold(wrong, Answer(verdict="keep"), actor=customer)
    world.settle()

    assert list(current_gold(world.batches[0].rubric)) == [corrected]
    assert (corrected.supersedes, corrected.placement) == (wrong, wrong.placement)
    assert world.decided(name) == ("keep", "expert")
    assert world.intake(name).decision.supersedes.verdict == "reject"
    with pytest.raises(Refused, match="corrected meanwhile"):
        correct_gold(wrong, Answer(verdict="keep"), actor=customer)
    world.run()
    assert world.decided(name) == ("keep", "expert")


def test_labelling_starts_while_the_import_is_still_being_measured(world, monkeypatch):
    world.add("good", 6)
    with monkeypatch.context() as stalled:
        stalled.setattr("jobs.pool.finish", lambda *args, **options: None)
        world.run()
    for job in Job.objects.filter(task="intake.admit").order_by("pk")[:2]:
        run(job)
    assert Measured.objects.count() == 2
    assert take(world.client(), world.project).episode.name == in_order()[0]
