"""How often `keepset run` certifies a panel on the LIBERO rollouts, over seeds.

Each seed draws 100 of the simulator's 125 labels and a new project's pools, and runs the main job
with both ceilings at 25%. Decoding does not depend on the seed, so each video is measured once.

    python bench/certification.py LIBERO_FOLDER [SEEDS]
"""

import csv
import io
import os
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path
from unittest.mock import patch

from rich.console import Console
from rich.progress import Progress

from checks.measure import measure
from keepset.cli.boot import boot
from keepset.request import Request

RUBRIC = "extends: default\nceilings: {false_accept: 25%, false_drop: 25%}\n"


def main(folder: Path, seeds: int, scratch: Path) -> None:
    os.environ["KEEPSET_HOME"] = str(scratch / "home")
    boot()
    from contests.models import Panel
    from keepset import job

    header, *rows = (folder / "labels.csv").read_text().splitlines()
    truth = dict(row.split(",")[:2] for row in rows)
    (scratch / "rubric.yaml").write_text(RUBRIC)
    measured, totals = {}, Counter()

    def measure_once(episode):
        if episode.name not in measured:
            measured[episode.name] = measure(episode)
        return measured[episode.name]

    for seed in range(seeds):
        gold = scratch / "gold.csv"
        gold.write_text("\n".join([header, *random.Random(seed).sample(rows, 100)]))
        request = Request.read(
            folder / "videos",
            rubric=str(scratch / "rubric.yaml"),
            gold=gold,
            project=f"seed {seed}",
            seed=seed,
        )
        with patch("checks.actions.measure", measure_once):
            outcome = job.run(
                request, scratch / "out", Progress(console=Console(file=io.StringIO()))
            )
        panel = Panel.objects.filter(round__rubric__project=outcome.project).first()
        how = (
            "no panel" if panel is None else "certified" if panel.certificate else "only qualified"
        )
        quorums = panel and panel.selection.quorums
        totals[how] += 1
        totals[f"{how}, and may keep"] += bool(quorums and quorums.keep)
        totals[f"{how}, and may drop"] += bool(quorums and quorums.drop)
        with (scratch / "out/decisions.csv").open(newline="") as file:
            for row in csv.DictReader(file):
                if row["decided_by"] != "import":
                    totals[f"live {truth[row['episode']]} -> {row['verdict']}"] += 1
        print(f"seed {seed}: {how} {quorums or ''}", flush=True)
    for name, count in sorted((+totals).items()):
        print(f"{name}: {count}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 50, Path(scratch))
