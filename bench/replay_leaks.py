"""Whether a seated builder can tell replays from live work, from all that the API shows it.

    python -m bench.replay_leaks [--live 600] [--gold 340] [--rate 0.5] [--weight 1]

The default replay rate is raised, so that one run holds a few hundred replays for each seat.
"""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from threadpoolctl import threadpool_limits

from keepset.cli.boot import boot

OUTSIDE = ("payload", "links", "arrival")
PROBES = {
    "all but content": OUTSIDE,
    **{f"  {family} alone": (family,) for family in OUTSIDE},
    "control: replays' clips 1 ms slower": (*OUTSIDE, "planted"),
    "content: measurements": ("measurements",),
    "content: its own verdict": ("verdict",),
    "content: remembered clips": ("memory",),
}


def auc(rows: list[dict], replays: np.ndarray) -> str:
    """On held-out folds, with a 95% bootstrap interval."""
    table = DictVectorizer(sparse=False).fit_transform(rows)
    model = HistGradientBoostingClassifier(max_depth=3, max_iter=60, max_bins=63, random_state=0)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    scores = cross_val_predict(model, table, replays, cv=folds, method="predict_proba")[:, 1]
    draws = np.random.default_rng(0).integers(len(rows), size=(300, len(rows)))
    low, high = np.percentile([roc_auc_score(replays[d], scores[d]) for d in draws], [2.5, 97.5])
    return f"{roc_auc_score(replays, scores):.3f} ({low:.3f} to {high:.3f})"


def report(name: str, notes: list[dict], replays: np.ndarray) -> None:
    print(f"{name}: {replays.sum()} replays among {len(notes)} assignments")
    for note, replay in zip(notes, replays, strict=True):
        note["planted"] = {"clip ms": note["links"]["clip ms"] + replay}
    for probe, families in PROBES.items():
        rows = [{k: v for family in families for k, v in note[family].items()} for note in notes]
        print(f"  {probe:38} AUC {auc(rows, replays)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--live", type=int, default=600)
    parser.add_argument("--gold", type=int, default=340, help="sealed, then retired")
    parser.add_argument("--rate", type=float, default=0.5, help="replays for each live episode")
    parser.add_argument("--weight", type=float, default=1, help="of the one critical class")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        os.environ.update(
            KEEPSET_HOME=f"{folder}/home", KEEPSET_HOSTS="testserver", DATABASE_URL="", REDIS_URL=""
        )
        boot()
        from audits.models import Replay
        from bench.watching import watch

        watchers = watch(Path(folder), **vars(options))
        replays = {str(id) for id in Replay.objects.values_list("assignment__public_id", flat=True)}
        for watcher in watchers:
            notes = watcher.notes_with_gaps()
            report(watcher.user.username, notes, np.array([n["id"] in replays for n in notes]))


if __name__ == "__main__":
    main()
