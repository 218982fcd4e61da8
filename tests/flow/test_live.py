from datetime import timedelta

import pytest
from django.utils import timezone

from audits.queries import WHOLE_PANEL, gate_misses, misses
from batches.models import Decision
from contests.models import Panel
from evaluators import actions as evaluators
from jobs.models import Job
from judgments.models import Assignment, Judgment
from records.models import Record
from reviews.models import Review
from tests.footage import scene, write_video
from tests.reviewing import answer_truthfully


def purpose_of(world, name):
    return Review.objects.get(episode=world.intake(name).episode, withdrawn=False).purpose


def test_consensus_decides_and_anything_less_waits_for_an_expert(world):
    world.add_gold()
    [good], [bad], [unsure] = world.add("good"), world.add("bad"), world.add("unsure")
    world.enter()
    world.run()

    assert world.decided(good) == ("keep", "panel")
    assert world.decided(bad) == ("reject", "panel")
    assert world.decided(unsure) is None
    assert purpose_of(world, unsure) == "no_consensus"
    assert world.table()[bad]["reasons"] == "task_not_completed"
    assert world.table()[unsure]["verdict"] == "pending"
    assert {world.decided(name)[1] for name in world.labels} == {"import"}


def test_seats_that_fail_apart_are_certified_together_and_a_split_escalates(world):
    world.add("good", 20, label="keep,")
    world.add("bad-a", 14, label="reject,task_not_completed")
    world.add("bad-b", 14, label="reject,task_not_completed")
    [good], [split] = world.add("good"), world.add("bad-a")
    world.enter(**{"bad-a": "keep", "bad-b": "reject"})
    world.enter(**{"bad-a": "reject", "bad-b": "keep"})
    world.run()

    panel = Panel.objects.get()
    assert (panel.seats.count(), panel.certificate.quorums.keep) == (2, 2)
    assert world.decided(good) == ("keep", "panel")
    assert world.decided(split) is None


def test_a_panel_decision_binds_its_votes_and_cites_its_certificate(world):
    world.add_gold()
    [good] = world.add("good")
    world.enter()
    world.run()

    intake = world.intake(good)
    signed, panel = intake.decision.record.statement["predicate"], Panel.objects.get()
    seated = panel.seats.get().version.digest
    assert signed["rubric"] == intake.rubric.digest
    assert [(vote["judge"], vote["verdict"]) for vote in signed["judgments"]] == [(seated, "keep")]
    assert signed["panel"]["certificate"] == panel.round.record.index
    bundled = {line["index"] for line in world.bundle_lines()}
    assert {panel.round.record.index, intake.rubric.record.index} <= bundled


@pytest.mark.parametrize(
    ("said", "error"), [("crash", "crashed"), ("reject:no_such_reason", "invalid_answer")]
)
def test_a_failed_call_is_a_named_state_and_never_a_vote(world, said, error):
    world.add_gold()
    [odd] = world.add("odd")
    world.enter(odd=said)
    world.run()

    assert world.decided(odd) is None
    assert Judgment.objects.get(episode__name=odd).error == error


def test_a_vote_past_its_deadline_is_an_abstention(world, queued_votes, monkeypatch):
    world.add_gold()
    [slow] = world.add("good")
    world.enter()
    judge = evaluators.judge
    monkeypatch.setattr(evaluators, "judge", lambda a: a.episode.name == slow or judge(a))
    world.run()
    assert not Review.objects.filter(episode__name=slow, withdrawn=False).exists()

    Assignment.objects.exclude(deadline=None).update(deadline=timezone.now() - timedelta(1))
    world.settle()
    assert Judgment.objects.get(episode__name=slow).error == "deadline"
    assert purpose_of(world, slow) == "no_consensus"


def test_a_reason_reserved_for_experts_escalates_despite_consensus(world):
    world.rubric += (
        "reasons: [{id: task_not_completed, critical: true}, {id: harm, experts_only: true}]"
    )
    world.add_gold()
    [harmful] = world.add("harmful")
    world.enter(harmful="reject:harm")
    world.run()

    assert world.decided(harmful) is None
    assert purpose_of(world, harmful) == "reserved"


def test_a_gate_decides_before_any_seat_is_asked(world):
    world.add_gold()
    [broken] = world.add("good")
    (world.data / f"{broken}.mp4").write_bytes(b"not a video")
    world.enter()
    world.run()

    assert world.decided(broken) == ("reject", "gate")
    assert not Assignment.objects.filter(episode__name=broken).exists()


def test_a_gate_that_could_not_run_sends_the_episode_to_an_expert(world):
    world.rubric += "gates: [{check: camera_black}]"
    world.add_gold()
    [broken] = world.add("good")
    (world.data / f"{broken}.mp4").write_bytes(b"not a video")
    world.enter()
    world.run()

    assert world.decided(broken) is None
    assert purpose_of(world, broken) == "unknown_gate"


def test_audited_episodes_wait_for_an_expert_and_misses_are_counted(world):
    world.rubric = world.rubric.replace("fresh_rate: 0", "fresh_rate: 1")
    world.add_gold()
    [fooling], _, [dark] = world.add("bad-new"), world.add("bad"), world.add("good")
    write_video(world.data / f"{dark}.mp4", [frame * 0 for frame in scene(30)])
    world.enter(**{"bad-new": "keep"})
    world.run()
    assert world.decided(fooling) is None
    assert world.decided(dark) is None

    answer_truthfully(world.client(), world)
    assert world.decided(fooling) == ("reject", "expert")
    count = misses(Panel.objects.get())[WHOLE_PANEL, "task_not_completed"]
    assert (count.missed, count.audited) == (1, 2)
    gates = gate_misses(world.batches)
    assert (gates.missed, gates.audited) == (1, 1)


def test_running_again_repeats_nothing(world):
    world.add_gold()
    world.add("good", 2)
    world.add("unsure")
    world.enter()

    def everything():
        world.run()
        models = (Record, Decision, Assignment, Judgment, Review, Job)
        return [model.objects.count() for model in models], world.table()

    assert everything() == everything()


def test_a_later_label_supersedes_the_panels_decision(world):
    world.add_gold()
    [name] = world.add("good")
    world.enter()
    world.run()
    first = world.intake(name).decision

    world.labels[name] = "reject,task_not_completed"
    world.run()
    second = world.intake(name).decision
    assert (second.verdict, second.decided_by, second.supersedes) == ("reject", "import", first)
    assert second.record.statement["predicate"]["supersedes"] == first.record.index


def test_a_changed_file_is_a_new_episode_and_its_old_self_leaves_the_queue(world):
    [name] = world.add("good")
    world.run()
    write_video(world.data / f"{name}.mp4", scene(12, seed=99))
    world.run()

    answer_truthfully(world.client(), world)
    assert [d.intake.episode.replaced for d in Decision.objects.all()] == [False]
    assert world.project.episodes.count() == 2


def test_a_name_that_looks_like_a_formula_stays_text_in_the_table(world):
    [name] = world.add("good", group="=cmd()")
    world.run()
    assert world.table()[name]["group"] == "'=cmd()"
