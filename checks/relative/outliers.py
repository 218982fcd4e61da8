"""Is an episode unlike the rest? An isolation forest and nearest neighbours must both say so."""

from collections.abc import Sequence

import numpy as np

from checks.findings import Finding, NotAssessed, Outcome
from checks.relative.reference import Profile, Reference
from checks.relative.usual import MAD_TO_SIGMA
from checks.series import Floats

# A forest grown on fewer isolates every episode about as quickly as any other.
FEWEST = 30
NEIGHBOUR = 5
FAR = 2.5
ISOLATED = 0.6


def outliers(profiles: Sequence[Profile], reference: Reference) -> list[list[Outcome]]:
    """The outcomes for each profile."""
    if len(reference.sample) < FEWEST:
        why = f"It takes {FEWEST} episodes to say which are unlike the rest."
        return [[NotAssessed(check="outlier", why=why, applies=False)] for _ in profiles]
    from sklearn.ensemble import IsolationForest
    from sklearn.neighbors import NearestNeighbors

    names = sorted({name for row in reference.sample for name in row})
    known, rows = _standardised(reference.sample, [p.summary for p in profiles], names)
    neighbours = NearestNeighbors(n_neighbors=NEIGHBOUR).fit(known)
    usual = np.median(neighbours.kneighbors(known)[0][:, -1])
    far = neighbours.kneighbors(rows)[0][:, -1] > FAR * usual
    isolated = -IsolationForest(random_state=0).fit(known).score_samples(rows) > ISOLATED
    return [
        [_note(names, row)] if odd else [] for row, odd in zip(rows, far & isolated, strict=True)
    ]


def _standardised(
    sample: Sequence[dict[str, float]], others: Sequence[dict[str, float]], names: list[str]
) -> tuple[Floats, Floats]:
    """In robust deviations from the sample's median, where an absent number counts as usual."""
    table = np.array([[row.get(name, np.nan) for name in names] for row in (*sample, *others)])
    known = table[: len(sample)]
    median = np.nanmedian(known, axis=0)
    spread = np.maximum(
        MAD_TO_SIGMA * np.nanmedian(np.abs(known - median), axis=0), np.nanstd(known, axis=0) / 2
    )
    scores = np.nan_to_num((table - median) / np.where(spread > 0, spread, np.inf))
    return scores[: len(sample)], scores[len(sample) :]


def _note(names: list[str], row: Floats) -> Finding:
    oddest = ", ".join(names[index] for index in np.argsort(-np.abs(row))[:3])
    return Finding(
        check="outlier",
        level="note",
        message=f"It is unlike the other episodes, most of all in {oddest}.",
        expected="Measurements near those of its neighbours in the batch.",
        remedy="Watch it: it may be a fault, another task, or a rare case worth keeping.",
    )
