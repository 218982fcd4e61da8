import numpy as np
import pytest

from evaluators.builtin import forest
from tests.test_evaluators import KEEP, REJECT, view

TABLE = np.random.default_rng(0).normal(size=(40, 2))


def fitted(table=TABLE, cut=0, **settings):
    training = [(view(a=a, b=b), REJECT if a + b > cut else KEEP) for a, b in table.tolist()]
    return forest.Forest(**{"name": "f", "trees": 3} | settings).fit(training)


@pytest.mark.parametrize(
    "change", [{"seed": 1}, {"trees": 4}, {"ignore": ("a",)}, {"cut": 0.5}, {"table": TABLE * 2}]
)
def test_a_forest_takes_no_trees_from_one_that_was_fitted_otherwise(change):
    before, after = fitted(), fitted(**change)
    forest._grown.cache_clear()
    assert before["trees"] != after["trees"]
    assert after == fitted(**change)


def test_forests_that_differ_only_in_confidence_share_their_trees():
    assert fitted()["trees"] is fitted(confidence=0.9)["trees"]
