import pytest

from judgments.models import Judgment
from reviews.queries import queue_of
from tests.reviewing import answer_truthfully, lapse, post, seal_now, take, truth

SAME_STANDARD = "experts: {test: 12}\n"
OTHER_STANDARD = "task: Stack the cups.\n"


def rerun(world, change):
    world.rubric += change
    world.run()


@pytest.fixture
def half_labelled(world):
    world.add("bad")
    world.run()
    first, second = world.client("a"), world.client("b")
    answer_truthfully(first, world)
    return first, second


def test_a_new_setting_asks_nobody_for_the_same_label_again(world, half_labelled):
    first, second = half_labelled
    rerun(world, SAME_STANDARD)
    assert take(first, world.project) is None
    answer_truthfully(second, world)
    assert Judgment.objects.count() == 2
    assert world.decided(*world.tasks) == ("reject", "expert")


def test_an_answer_begun_before_a_new_setting_is_the_only_one_needed(world):
    [name] = world.add("good")
    world.run()
    client = world.client()
    begun = take(client, world.project)
    rerun(world, SAME_STANDARD)
    truth(client, begun)
    assert take(client, world.project) is None
    world.settle()
    assert world.decided(name) == ("keep", "expert")


def test_no_second_label_is_sought_under_a_standard_that_was_given_up(world, half_labelled):
    _, second = half_labelled
    rerun(world, OTHER_STANDARD)
    answer_truthfully(second, world)
    numbers = Judgment.objects.order_by("pk").values_list("rubric__number", flat=True)
    assert list(numbers) == [1, 2]


@pytest.fixture
def begun(world):
    """An expert, and what they held when the standard changed."""
    world.add("bad", 3)
    world.run()
    client, _colleague = world.client("a"), world.client("b")
    held = take(client, world.project)
    rerun(world, OTHER_STANDARD)
    return client, held


def queued_versions(world):
    return list(queue_of(world.project).values_list("rubric__number", flat=True))


def test_what_experts_hold_under_a_standard_that_was_given_up_leaves_the_queue(world, begun):
    client, held = begun
    assert queued_versions(world) == [2, 2, 2]
    lapse()
    truth(client, held)
    world.settle()
    assert not Judgment.objects.exists()
    assert take(client, world.project).rubric.number == 2


def test_an_expert_may_finish_what_is_on_screen_and_nobody_else_is_asked(world, begun, settings):
    client, held = begun
    settings.KEEPSET_UNDO_S = 60
    truth(client, held)
    assert post(client, held, "undo").status_code == 200
    assert queued_versions(world) == [2, 2, 2]
    truth(client, held)
    assert seal_now(held).verdict == "reject"
    world.settle()
    assert queued_versions(world) == [2, 2, 2]
