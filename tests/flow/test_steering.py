"""What a customer does to a batch under way: rulings, pausing and hurrying."""

import pytest

from accounts.actions import OWNER, ensure_user
from batches.gold import draw_gold, freeze_finished_prefix
from batches.models import Batch, Intake, IntakeSummary
from batches.rulings import decide_many, overrule
from batches.scheduling import set_state, set_urgent
from contests.voiding import consequences
from inputs.errors import Conflict
from jobs import pool
from judgments.actions import Refused
from judgments.models import Judgment
from reviews.models import Gold, Review
from reviews.queries import queue_of
from rubrics.answers import Answer, Failure
from tests.reviewing import answer, answer_truthfully, take

KEEP, LIFT = Answer(verdict="keep"), Answer(verdict="abstain")
REJECT = Answer(verdict="reject", failures=[Failure(reason="task_not_completed")], evidence="Mine")


def test_a_ruling_outranks_an_expert_on_the_record_until_it_is_lifted(world):
    [name] = world.add("good")
    world.run()
    answer_truthfully(world.client(), world)
    overrule(world.intake(name), REJECT, actor=ensure_user(OWNER))
    world.run()

    row, decision = world.table()[name], world.intake(name).decision
    assert (row["verdict"], row["decided_by"], row["ruling"]) == ("reject", "import", "overrule")
    assert decision.record.statement["predicate"]["ruling"] == "overrule"
    assert IntakeSummary.objects.values_list("decided_by", "reasons", "stage", "lost_s").get() == (
        "customer",
        "|task_not_completed|",
        "execution",
        1,
    )
    assert [gold.judgment.verdict for gold in Gold.objects.all()] == ["keep"]

    overrule(world.intake(name), LIFT, actor=ensure_user(OWNER))
    assert world.decided(name) == ("keep", "expert")
    assert IntakeSummary.objects.values_list("verdict", "reasons", "lost_s").get() == (
        "keep",
        "",
        0,
    )


def test_deciding_many_makes_no_gold_and_a_draw_still_reaches_an_expert(world):
    names = world.add("bad", 3)
    world.run()
    [batch], owner = world.batches, ensure_user(OWNER)
    wrong = Answer(verdict="reject", failures=[Failure(reason="typo")])
    with pytest.raises(Refused, match="no reason 'typo'"):
        decide_many(batch.intakes.all(), wrong, project=world.project, actor=owner)
    assert decide_many(batch.intakes.all(), KEEP, project=world.project, actor=owner).count == 3
    world.settle()
    assert freeze_finished_prefix(batch, actor=None) == queue_of(world.project).count() == 0

    draw_gold(batch, 2)
    world.settle()
    answer_truthfully(world.client(), world)
    assert freeze_finished_prefix(batch, actor=None) == 2
    assert {gold.judgment.verdict for gold in Gold.objects.all()} == {"reject"}
    assert {world.decided(name) for name in names} == {("keep", "import")}


def test_a_pause_holds_votes_and_no_ruling_hides_a_panels_audit(world, queued_votes, monkeypatch):
    world.rubric = world.rubric.replace("fresh_rate: 0", "fresh_rate: 1")
    world.add_gold(each=12)
    [name] = world.add("good")
    world.enter()
    run = pool.begin

    def pause_at_the_live_vote(job, **lease):
        intake = Intake.objects.filter(episode__name=name, panel__isnull=False).first()
        if intake and job.task == "evaluator.judge":
            set_state(intake.batch, Batch.State.PAUSED)
        return run(job, **lease)

    with monkeypatch.context() as patched:
        patched.setattr(pool, "begin", pause_at_the_live_vote)
        world.run()
    votes = Judgment.objects.filter(episode__name=name)
    assert (votes.count(), queue_of(world.project).count()) == (0, 0)

    set_state(world.batches[0], Batch.State.RUNNING)
    world.settle()
    assert (votes.count(), queue_of(world.project).count()) == (1, 1)
    with pytest.raises(Conflict, match="blind check"):
        overrule(world.intake(name), KEEP, actor=ensure_user(OWNER))
    answer_truthfully(world.client(), world)
    overrule(world.intake(name), REJECT, actor=ensure_user(OWNER))
    assert world.decided(name) == ("reject", "import")


def test_experts_take_an_urgent_batch_first_and_none_of_a_cancelled_one(world):
    world.add("first", 3)
    world.run()
    world.add("second", 2)
    world.run()
    (first, second), client, taken = world.batches, world.client(), []
    set_urgent(second, True)
    set_state(first, Batch.State.CANCELLED)
    assert queue_of(world.project).count() == 2
    set_state(first, Batch.State.RUNNING)
    while assignment := take(client, world.project):
        taken.append(assignment.episode.source.instruction)
        answer(client, assignment, "keep")
    assert taken == ["second"] * 2 + ["first"] * 3
    assert not Review.objects.filter(random=False).exists()


def test_a_rubric_that_would_void_rulings_says_how_many_stand(world):
    changed, lifted = world.add("good", 2)
    world.run()
    for name, said in ((changed, KEEP), (changed, REJECT), (lifted, REJECT), (lifted, LIFT)):
        overrule(world.intake(name), said, actor=ensure_user(OWNER))
    rubric = world.batches[0].rubric.definition

    assert consequences(rubric.model_copy(update={"seats": 2}), world.project) == []
    [said] = consequences(rubric.model_copy(update={"task": "Juggle."}), world.project)
    assert "(1 ruling) does not count" in said


@pytest.mark.parametrize("state", [Batch.State.CANCELLED, Batch.State.PAUSED])
def test_going_back_to_a_stopped_batchs_rubric_heeds_a_ruling_made_meanwhile(world, state):
    [name] = world.add("good")
    world.run()
    answer_truthfully(world.client(), world)
    [first], old = world.batches, world.rubric
    world.rubric = old.replace("false_drop: 40%", "false_drop: 30%")
    world.run()
    set_state(first, state)
    overrule(world.intake(name), REJECT, actor=ensure_user(OWNER))

    world.rubric = old
    world.run()

    line = IntakeSummary.objects.get(current=True)
    assert (line.batch, line.verdict, line.decided_by) == (first, "reject", "customer")
