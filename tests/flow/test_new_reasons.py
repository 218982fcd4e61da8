"""Adding a reason voids nothing that people said."""

import pytest

from reviews.queries import current_gold, queue_of
from tests.reviewing import answer_truthfully

REASONS = "reasons: [{id: task_not_completed, critical: true}%s]\n"


def test_a_second_label_file_with_a_new_reason_leaves_the_first_standing(world):
    names = world.add("good", 2, label="keep,") + world.add("bad", label="reject,dropped")
    world.run(rubric=None)
    world.labels.clear()
    names += world.add("good", label="keep,") + world.add("bad", label="reject,poor_execution")
    outcome = world.run(rubric=None)

    assert [world.table()[name]["verdict"] for name in names] == [
        "keep",
        "keep",
        "reject",
        "keep",
        "reject",
    ]
    assert outcome.rubric.definition.classes == {"dropped", "poor_execution"}
    assert current_gold(outcome.rubric).count() == 5
    assert outcome.remarks == []


def test_labels_may_add_a_reason_after_experts_have_judged(world):
    judged, labelled = world.add("bad", 2)
    world.run(rubric=None)
    answer_truthfully(world.client(), world)
    world.labels[labelled] = "reject,spill"
    assert world.run(rubric=None).rubric.definition.classes == {"task_not_completed", "spill"}
    assert world.decided(judged) == ("reject", "expert")


def test_a_reason_on_an_earlier_keep_does_not_become_critical(world):
    world.add("good", label="keep,slow")
    world.run(rubric=None)
    world.labels.clear()
    world.add("bad", label="reject,slow|spill")
    assert world.run(rubric=None).rubric.definition.classes == {"spill"}


@pytest.mark.parametrize(
    ("edits", "stands"),
    [
        ([", {id: spill}"], True),
        ([", {id: spill}", ", {id: spill}, {id: slow}", ""], True),
        ([", {id: spill}", ", {id: spill, guidance: Any drop at all.}"], False),
        ([", {id: spill}", ", {id: slow}"], False),
    ],
)
def test_judgments_stand_while_a_written_rubric_only_gains_reasons(world, edits, stands):
    base, [name] = world.rubric, world.add("bad")
    world.rubric = base + REASONS % ""
    world.run()
    answer_truthfully(world.client(), world)
    for edit in edits:
        world.rubric = base + REASONS % edit
        remarks = world.run().remarks

    assert world.decided(name) == (("reject", "expert") if stands else None)
    assert queue_of(world.project).count() == (not stands)
    assert any("1 expert judgment" in remark for remark in remarks) == (not stands)
