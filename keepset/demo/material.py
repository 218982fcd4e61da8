"""The demo's dataset and rubric, and the simulator's label for each episode."""

import csv
import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from rich.console import Console
from rich.progress import track

from keepset.demo.simulator import write_dataset

WEEK = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday")
# It is recorded after the release, and its queue is left for the visitor.
LAST_DAY = "Saturday"
DAYS = (*WEEK, LAST_DAY)
DAILY = 100
STDERR = Console(stderr=True)


@dataclass(frozen=True)
class Material:
    dataset: Path
    labels: Path
    rubric: Path = Path(__file__).parent / "rubric.yaml"


def prepare(folder: Path) -> Material:
    """Simulate every day's episodes as one dataset, unless that has been done."""
    folder /= f"{len(WEEK) * DAILY}-and-{DAILY}"
    material = Material(folder / "pick-and-place", folder / "simulator-labelled.csv")
    # The labels appear last and whole, so they mark a finished dataset.
    if not material.labels.exists():
        shutil.rmtree(folder, ignore_errors=True)
        total = len(DAYS) * DAILY
        counted = partial(track, description="Simulating", total=total, console=STDERR)
        labels = write_dataset(material.dataset, episodes=total, seed=2, track=counted)
        draft = material.labels.with_suffix(".new")
        with draft.open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["episode", "verdict", "reason", "start_s", "end_s"])
            writer.writerows(
                [one.episode, one.verdict, one.reason, one.start_s, one.end_s] for one in labels
            )
        draft.rename(material.labels)
    return material
