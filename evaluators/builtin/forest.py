"""A random forest over measurements. scikit-learn fits it, and its trees are kept as JSON."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from evaluators.builtin.base import CannotFit, Evaluator, Weights
from evaluators.builtin.learning import ensure_both_sides, likeliest
from judgments.view import View
from rubrics.answers import Answer
from rubrics.schema import Rubric

LEAF = -1
# It abstains when over this share of the measurements lie outside all that training showed.
STRANGE_SHARE = 0.5


class Forest(Evaluator):
    VERSION = 1

    kind: Literal["forest"] = "forest"
    confidence: float = Field(0.65, gt=0.5, le=1, description="It abstains below this.")
    trees: int = Field(100, ge=1, le=1000)
    ignore: tuple[str, ...] = Field((), description="Measurements that it may not read.")
    seed: int = Field(0, ge=0, lt=2**32)

    def fit(self, training: Sequence[tuple[View, Answer]]) -> Weights:
        ensure_both_sides([answer for _, answer in training])
        shared = set.intersection(*(set(view.summary) for view, _ in training))
        measures = sorted(shared - set(self.ignore))
        if not measures:
            raise CannotFit("the training episodes have no measurement in common")
        table = np.array([_row(view, measures) for view, _ in training])
        outcomes = sorted({_outcome(answer) for _, answer in training})
        classes = tuple(outcomes.index(_outcome(answer)) for _, answer in training)
        return {
            "measures": measures,
            "lowest": table.min(axis=0).tolist(),
            "highest": table.max(axis=0).tolist(),
            "outcomes": [list(outcome) for outcome in outcomes],
            "trees": _grown(table.tobytes(), classes, self.trees, self.seed),
        }

    def judge(self, view: View, rubric: Rubric, weights: Weights) -> Answer:
        if absent := [name for name in weights["measures"] if name not in view.summary]:
            return Answer(verdict="abstain", evidence=f"{absent[0]} was not measured.")
        row = _row(view, weights["measures"])
        if np.mean((row < weights["lowest"]) | (row > weights["highest"])) > STRANGE_SHARE:
            return Answer(verdict="abstain", evidence="It is unlike the training gold.")

        outcomes = map(tuple, weights["outcomes"])
        shares = dict(zip(outcomes, vote_shares(row, weights["trees"]), strict=True))
        return likeliest(shares, rubric, self.confidence, "{share:.0%} of its trees say {verdict}.")


@lru_cache(maxsize=1)
def _grown(table: bytes, classes: tuple[int, ...], trees: int, seed: int) -> list[dict[str, Any]]:
    """Forests that differ only in their confidence are fitted in turn, and share their trees."""
    from sklearn.ensemble import RandomForestClassifier

    rows = np.frombuffer(table, np.float32).reshape(len(classes), -1).copy()
    forest = RandomForestClassifier(trees, max_features=0.5, random_state=seed).fit(rows, classes)
    return [_as_data(tree.tree_) for tree in forest.estimators_]


def vote_shares(row: NDArray[np.float32], trees: list[dict[str, Any]]) -> NDArray[np.float64]:
    """What scikit-learn's `predict_proba` gives for the forest that these trees came from."""
    values = row.tolist()
    leaves = []
    for tree in trees:
        node = 0
        while tree["left"][node] != LEAF:
            below = values[tree["measure"][node]] <= tree["threshold"][node]
            node = tree["left" if below else "right"][node]
        leaves.append(tree["shares"][node])
    return np.asarray(np.mean(leaves, axis=0), dtype=np.float64)


def _row(view: View, measures: list[str]) -> NDArray[np.float32]:
    # scikit-learn's trees split single-precision numbers.
    return np.clip([view.summary[name] for name in measures], -1e30, 1e30).astype(np.float32)


def _outcome(answer: Answer) -> tuple[str, str]:
    named = answer.verdict != "keep" and answer.reasons
    return answer.verdict, answer.reasons[0] if named else ""


def _as_data(tree: Any) -> dict[str, Any]:
    leaf = tree.children_left == LEAF
    return {
        "left": tree.children_left.tolist(),
        "right": tree.children_right.tolist(),
        "measure": tree.feature.tolist(),
        "threshold": tree.threshold.tolist(),
        "shares": [
            s.tolist() if is_leaf else None
            for s, is_leaf in zip(tree.value[:, 0], leaf, strict=True)
        ],
    }
