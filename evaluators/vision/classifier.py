"""A logistic regression. scikit-learn fits it, and its coefficients are kept as JSON."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evaluators.vision.dinov2 import Array

# A verdict, and its first reason or nothing.
Outcome = tuple[str, str]
# scikit-learn's C, for features scaled to a total variance of 1.
FREEDOM = 10


def fit(table: Array, outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """Fit with Keeps and drops weighing the same in all, or rare failures would always be kept."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.utils.class_weight import compute_sample_weight

    known = sorted(set(outcomes))
    centre = table.mean(axis=0, dtype=np.float64)
    spread = np.sqrt(table.var(axis=0, dtype=np.float64).sum()) or 1
    model = LogisticRegression(C=FREEDOM, max_iter=1000).fit(
        (table - centre) / spread,
        [known.index(outcome) for outcome in outcomes],
        compute_sample_weight("balanced", [verdict == "keep" for verdict, _ in outcomes]),
    )
    slopes = (model.coef_ / spread).round(5)
    offsets = model.intercept_ - slopes @ centre
    if len(known) == 2:
        # With two outcomes, scikit-learn gives only the second one's odds.
        slopes, offsets = np.vstack([np.zeros_like(slopes), slopes]), np.append(0, offsets)
    return {
        "outcomes": [list(outcome) for outcome in known],
        "slopes": slopes.tolist(),
        "offsets": offsets.round(5).tolist(),
    }


def shares(features: Array, fitted: dict[str, Any]) -> dict[Outcome, float]:
    scores = np.array(fitted["slopes"]) @ features + fitted["offsets"]
    odds = np.exp(scores - scores.max())
    return dict(zip(map(tuple, fitted["outcomes"]), (odds / odds.sum()).tolist(), strict=True))
