import numpy as np
import pytest

from contests.statistics.bounds import chances
from contests.statistics.frontier import frontier
from contests.statistics.overlap import missed
from contests.statistics.pools import GOLD_KEEPS, Answer, Example, Terms

TERMS = Terms(("spill",), 0.05, 0.1, 0.05, seats=2, scope="pool")
SEALED = {"spill": 300, GOLD_KEEPS: 300}


def gold(verdict, *classes):
    return Example(verdict, frozenset(classes), group="", order="")


RANKING = [gold("reject", "spill")] * 100 + [gold("keep")] * 100


def keeps(*wrongly):
    """Keeps every good episode and these critical ones, and drops nothing."""
    return [Answer("keep" if i in wrongly or i >= 100 else "abstain") for i in range(200)]


def test_an_estimate_is_discounted_by_the_chance_of_passing():
    tight, usual = frontier(RANKING, {"a": keeps(0)}, [("a",)], SEALED, TERMS, [0.005, 0.05])
    assert (tight.at_face_value, usual.at_face_value) == (0, 0.5)
    assert tight.expected == 0
    assert usual.expected == pytest.approx(0.5 * chances(np.array([1]), 100, 300, 0.05, 0.025)[0])


@pytest.mark.parametrize(("second", "automated"), [(range(20), 0), (range(20, 40), 0.5)])
def test_a_pair_automates_only_if_its_members_fail_apart(second, automated):
    answers = {"a": keeps(*range(20)), "b": keeps(*second)}
    [one] = frontier(RANKING, answers, [("a",), ("a", "b"), ("b",)], SEALED, TERMS, [0.05])
    assert one.at_face_value == automated


def test_nothing_is_expected_without_sealed_gold():
    [one] = frontier(RANKING, {"a": keeps()}, [("a",)], dict.fromkeys(SEALED, 0), TERMS, [0.5])
    assert one.expected == 0


def test_an_error_is_a_miss_but_an_abstention_or_a_harmless_keep_is_not():
    examples = [gold("reject", "spill")] * 3 + [gold("rework")] + [gold("keep")] * 3
    said = ["keep", "error", "abstain", "keep", "rework", "error", "keep"]
    answers = list(map(Answer, said))
    assert missed(examples, answers, drops=False) == {0, 1}
    assert missed(examples, answers, drops=True) == {4, 5}
