"""The demo's dataset, rubric and simulator-labelled gold."""

import csv
import shutil
from dataclasses import dataclass
from pathlib import Path

from keepset.demo.simulator import write_dataset

PROJECT = "demo"
GOLD = 300
LIVE = 60


@dataclass(frozen=True)
class Material:
    dataset: Path
    labels: Path
    rubric: Path = Path(__file__).parent / "rubric.yaml"


def prepare(folder: Path) -> Material:
    material = Material(folder / "pick-and-place", folder / "simulator-labelled.csv")
    # The labels appear last and whole, so they mark a finished dataset.
    if not material.labels.exists():
        shutil.rmtree(folder, ignore_errors=True)
        labels = write_dataset(material.dataset, episodes=GOLD + LIVE, seed=1)
        draft = material.labels.with_suffix(".new")
        with draft.open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["episode", "verdict", "reason", "start_s", "end_s"])
            writer.writerows(
                [label.episode, label.verdict, label.reason, label.start_s, label.end_s]
                for label in labels[:GOLD]
            )
        draft.rename(material.labels)
    return material
