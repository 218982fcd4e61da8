from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviews.adjudication import adjudicate, wants_another
from reviews.agreement import agree
from rubrics.answers import Answer, Failure
from rubrics.files import load

RUBRIC = load("default")
KEEP = Answer(verdict="keep")
REJECT = Answer(verdict="reject", failures=[Failure(reason="task_not_completed")])
LATER = Answer(verdict="reject", failures=[Failure(reason="task_not_completed", start_s=3)])
REWORK = Answer(verdict="rework")


@pytest.mark.parametrize(
    ("answers", "point", "another"),
    [
        ([KEEP], 0.19, True),
        ([KEEP], 0.2, False),
        ([REJECT], 0.9, True),
        ([REJECT, LATER], 0, False),
        ([KEEP, REJECT], 0.9, True),
        ([KEEP, REJECT, REWORK], 0, False),
    ],
)
def test_critical_episodes_and_a_fifth_of_the_rest_get_a_second_look(answers, point, another):
    assert wants_another(answers, RUBRIC, point=point) == another


@pytest.mark.parametrize(
    ("answers", "standing", "agreement"),
    [
        ([KEEP], KEEP, "single"),
        ([REJECT, LATER], REJECT, "unanimous"),
        ([REJECT, KEEP, KEEP], KEEP, "majority"),
        ([KEEP, REJECT], REJECT, "split"),
        ([KEEP, REWORK, REJECT], REJECT, "split"),
    ],
)
def test_the_majority_stands_and_without_one_the_gravest(answers, standing, agreement):
    index, sureness = adjudicate(answers, RUBRIC)
    assert (answers[index], sureness) == (standing, agreement)


@given(st.lists(st.sampled_from([KEEP, REJECT, LATER, REWORK]), min_size=1, max_size=3))
def test_who_answered_first_does_not_change_the_word(answers):
    index, sureness = adjudicate(answers, RUBRIC)
    for order in permutations(answers):
        other, same = adjudicate(order, RUBRIC)
        assert (agree(order[other], answers[index], RUBRIC), same) == (True, sureness)
