from audits.recalls import recall_all
from batches.gold import draw_gold, freeze_finished_prefix
from tests.auditing import review, seat, submit, vote


def test_a_draw_becomes_gold_though_its_decisions_are_recalled_before_experts_answer(world):
    [builder] = seat(world, "seat")
    live = submit(world, good=3)
    vote(world, builder)
    batch = world.intake(live[0]).batch
    draw_gold(batch, 3)
    world.settle()
    recall_all(batch.intakes.all(), why="In doubt.", cause=batch.rubric.record)
    review(world)
    assert freeze_finished_prefix(batch, actor=None) == 3
