import pytest

from tests.browser.seat import SUBMIT
from tests.reviewing import answer_truthfully


@pytest.fixture
def seat(seat, world):
    world.rubric = world.rubric.replace("training_share: 0", "training_share: 0.9")
    world.rubric += "experts: {practice: 1, test: 2, pass_mark: 1}\n"
    world.add_gold(each=3)
    world.add("good", 3)
    world.run()
    answer_truthfully(world.client("founder"), world, most=1)
    seat.sit("newcomer")
    return seat


def answer(seat, *, rightly):
    if (seat.assignment.episode.source.instruction == "good") == rightly:
        return seat.press("1", SUBMIT)
    seat.press("w")
    seat.choose("task")
    return seat.press("3", SUBMIT)


@pytest.mark.parametrize("rightly", [True, False])
def test_a_newcomer_practises_with_feedback_and_is_told_how_the_test_went(seat, rightly):
    seat.sees("Practice: 1 of 1")
    answer(seat, rightly=rightly)
    seat.sees("You match the reference" if rightly else "The reference differs")
    seat.press("Enter")
    for number in (1, 2):
        seat.sees(f"Test: {number} of 2")
        answer(seat, rightly=rightly)

    if rightly:
        seat.sees("You have qualified")
        seat.press("Enter")
        assert seat.assignment.source == "expert"
    else:
        seat.sees("You matched the reference on 0%, and the pass mark is 100%")
