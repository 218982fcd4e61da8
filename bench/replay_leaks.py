"""Whether a seated builder can tell replays from live work, from all that the API shows it.

    OMP_NUM_THREADS=1 python -m bench.replay_leaks [--live 1100] [--gold 620] [--rate 0.5]

The default replay rate is raised, so that one run holds a few hundred replays for each seat.
"""

import argparse
import os
import tempfile
from collections.abc import Iterable
from itertools import compress
from pathlib import Path

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from keepset.cli.boot import boot

OUTSIDE = ("payload", "links", "arrival")
PROBES = {
    "all but content": OUTSIDE,
    **{f"  {family} alone": (family,) for family in OUTSIDE},
    "control: replays' clips 1 ms slower": (*OUTSIDE, "1 ms"),
    "control: replays' clips 5 ms slower": (*OUTSIDE, "5 ms"),
    "control: replays' ids never begin 0-7": (*OUTSIDE, "marked"),
    "content: measurements": ("measurements",),
    "content: its own verdict": ("verdict",),
    "content: remembered clips": ("memory",),
}
WEIGHT, WEIGHTED = 4, ("all but content", "content: measurements", "content: its own verdict")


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
        for ms in (1, 5):
            note[f"{ms} ms"] = {"clip ms": note["links"]["clip ms"] + ms * replay}
        note["marked"] = {"letter 0": ord(f"{int(note['id'][0], 16) | 8 * replay:x}")}
    probe(PROBES, notes, replays)
    # From a large stock, weighting one class is the same as thinning the replays of the others.
    failed = np.array([note["verdict"]["failed"] for note in notes])
    kept = ~replays | failed | (np.random.default_rng(0).random(len(notes)) < 1 / WEIGHT)
    print(f" as if failures weighed {WEIGHT}: {replays[kept].sum()} replays")
    probe(WEIGHTED, list(compress(notes, kept)), replays[kept])


def probe(probes: Iterable[str], notes: list[dict], replays: np.ndarray) -> None:
    for name in probes:
        rows = [{k: v for part in PROBES[name] for k, v in note[part].items()} for note in notes]
        print(f"  {name:38} AUC {auc(rows, replays)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--live", type=int, default=1100)
    parser.add_argument("--gold", type=int, default=620, help="sealed, then retired")
    parser.add_argument("--rate", type=float, default=0.5, help="replays for each live episode")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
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
