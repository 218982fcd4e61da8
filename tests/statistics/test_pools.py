import pytest

from contests.statistics.pools import GOLD_KEEPS, Answer, Example, stratify
from tests.statistics.gold import terms

EXAMPLES = [
    Example("reject", frozenset({"slip"}), "monday", "c"),
    Example("reject", frozenset({"slip"}), "monday", "a"),
    Example("reject", frozenset({"slip", "crash"}), "monday", "b"),
    Example("rework", frozenset({"slip"}), "tuesday", "d"),
    Example("reject", frozenset(), "tuesday", "e"),
    Example("keep", frozenset({"slip"}), "tuesday", "g"),
    Example("keep", frozenset(), "tuesday", "f"),
]


def test_pool_scope_tests_every_episode_in_each_of_its_classes():
    strata = stratify(EXAMPLES, terms(classes=("slip", "crash")))
    assert strata == {"slip": [0, 1, 2, 3], "crash": [2], GOLD_KEEPS: [5, 6]}


def test_groups_scope_tests_the_first_drawn_of_each_group_and_class():
    strata = stratify(EXAMPLES, terms(classes=("slip", "crash"), scope="groups"))
    assert strata == {"slip": [1, 3], "crash": [2], GOLD_KEEPS: [6]}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"false_accept": 5}, "between 0 and 1"),
        ({"seats": 0}, "at least one seat"),
        ({"scope": "batch"}, "'pool' or 'groups'"),
        ({"classes": (GOLD_KEEPS,)}, "cannot be named"),
    ],
)
def test_impossible_terms_are_refused(change, message):
    with pytest.raises(ValueError, match=message):
        terms(**change)


def test_unknown_verdicts_are_refused():
    with pytest.raises(ValueError, match="not an evaluator's verdict"):
        Answer("Keep")
    with pytest.raises(ValueError, match="not a gold verdict"):
        Example("abstain", frozenset(), "monday", "a")
