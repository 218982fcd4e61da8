"""The demo's dataset, rubric and simulator-labelled gold."""

import csv
import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import track

from keepset.demo.simulator import write_dataset

PROJECT = "demo"
GOLD = 850
LIVE = 150
STDERR = Console(stderr=True)


@dataclass(frozen=True)
class Material:
    dataset: Path
    labels: Path
    rubric: Path = Path(__file__).parent / "rubric.yaml"


def prepare(folder: Path, *, gold: int = GOLD, live: int = LIVE) -> Material:
    folder /= f"{gold}-and-{live}"
    material = Material(folder / "pick-and-place", folder / "simulator-labelled.csv")
    # The labels appear last and whole, so they mark a finished dataset.
    if not material.labels.exists():
        shutil.rmtree(folder, ignore_errors=True)
        counted = partial(track, description="Simulating", total=gold + live, console=STDERR)
        labels = write_dataset(material.dataset, episodes=gold + live, seed=2, track=counted)
        # Gold is a random draw from the whole batch, as a certificate requires.
        drawn = sorted(np.random.default_rng(2).choice(len(labels), gold, replace=False))
        draft = material.labels.with_suffix(".new")
        with draft.open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["episode", "verdict", "reason", "start_s", "end_s"])
            writer.writerows(
                [label.episode, label.verdict, label.reason, label.start_s, label.end_s]
                for label in (labels[index] for index in drawn)
            )
        draft.rename(material.labels)
    return material
