"""A dataset of simulated pick-and-place attempts, and the simulator's labels for it.

What went wrong shows only where it would on a real rig: in the picture and the gripper reading.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from math import ceil, floor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from PIL import Image

from jobs.machine import usable_cores
from jobs.orphans import end_with_parent
from keepset.demo.camera import BLOCKS, film
from keepset.demo.physics import FPS, FRAMES, Attempt, Outcome, attempt
from keepset.demo.recorder import Stats, write_episode, write_meta

# The last three are borderline. The gripper reads alike whichever way a block tips off the rim.
SHARES = {
    Outcome.PLACED: 0.567,
    Outcome.MISSED: 0.2,
    Outcome.DROPPED: 0.2,
    Outcome.PINCHED: 0.015,
    Outcome.RIM_IN: 0.015,
    Outcome.RIM_OUT: 0.003,
}
REASONS = {
    Outcome.MISSED: "missed_grasp",
    Outcome.DROPPED: "dropped_object",
    Outcome.RIM_OUT: "dropped_object",
}
# Only clean placements get a fault, so that no episode has two reasons. That is 3% of all.
FAULTY_SHARE = 0.03 / SHARES[Outcome.PLACED]
# The last rig has a loose cable, and with it most of the frozen pictures.
RIGS = {"rig-1": 0.25, "rig-2": 0.25, "rig-3": 2.5}
SESSION = 25
# From this episode on, a new recorder often blacks out the last second.
UPDATED_AT, BLACKOUT_SHARE, BLACKOUT_FRAMES = 400, 0.12, 10
# The share of failures that the operator notices, and marks in the dataset's own success label.
NOTICED = 0.9
FEW = 100


@dataclass(frozen=True)
class SimulatedLabel:
    episode: str
    verdict: str
    reason: str | None = None
    start_s: float | None = None
    end_s: float | None = None


@dataclass(frozen=True)
class Recorded:
    label: SimulatedLabel
    task_index: int
    stats: Stats
    metadata: dict[str, str | bool]


def write_dataset(
    folder: Path,
    *,
    episodes: int,
    seed: int,
    track: Callable[[Iterator[Recorded]], Iterable[Recorded]] = iter,
) -> list[SimulatedLabel]:
    """Write a LeRobot v2.1 dataset. Each episode depends only on the seed and its own index."""
    recorded = list(track(_record_all(folder, seed, episodes)))
    tasks = [f"Put the {colour} block in the bin." for colour in BLOCKS]
    entries = [(one.task_index, one.stats) for one in recorded]
    write_meta(folder, tasks, entries, [one.metadata for one in recorded])
    return [one.label for one in recorded]


def _record_all(folder: Path, seed: int, episodes: int) -> Iterator[Recorded]:
    record = partial(_record, folder, seed)
    if episodes < FEW:
        yield from map(record, range(episodes))
        return
    processes = ProcessPoolExecutor(usable_cores(), get_context("spawn"), end_with_parent)
    try:
        yield from processes.map(record, range(episodes), chunksize=10)
    finally:
        processes.shutdown(cancel_futures=True)


def _record(folder: Path, seed: int, index: int) -> Recorded:
    rng = np.random.default_rng([seed, index])
    outcome = list(SHARES)[rng.choice(len(SHARES), p=list(SHARES.values()))]
    task_index = int(rng.integers(len(BLOCKS)))
    motion = attempt(outcome, rng)
    frames = list(film(motion, list(BLOCKS)[task_index], rng))

    name = f"episode_{index:06d}"
    label = _label(name, outcome, motion)
    session, updated = index // SESSION, index >= UPDATED_AT
    rig = list(RIGS)[index % len(RIGS)]
    if outcome is Outcome.PLACED and rng.random() < FAULTY_SHARE * RIGS[rig]:
        start, end = _freeze_camera(frames, rng)
        label = SimulatedLabel(name, "reject", "recording_fault", start / FPS, end / FPS)
    elif outcome is Outcome.PLACED and updated and rng.random() < BLACKOUT_SHARE:
        frames[-BLACKOUT_FRAMES:] = [Image.new("RGB", frames[0].size)] * BLACKOUT_FRAMES
        start_s = (FRAMES - BLACKOUT_FRAMES) / FPS
        label = SimulatedLabel(name, "rework", "ends_in_black", start_s, FRAMES / FPS)
    metadata: dict[str, str | bool] = {
        "rig": rig,
        "operator": f"operator-{1 + session % 4}",
        "group": f"session-{1 + session:02}",
        "pipeline_version": "1.5" if updated else "1.4",
        "success": outcome not in REASONS or bool(rng.random() > NOTICED),
    }
    stats = write_episode(folder, index, task_index, motion, frames)
    return Recorded(label, task_index, stats, metadata)


def _label(name: str, outcome: Outcome, motion: Attempt) -> SimulatedLabel:
    if outcome not in REASONS or motion.mishap_s is None:
        return SimulatedLabel(name, "keep")
    start, end = (FPS * seconds for seconds in motion.mishap_s)
    return SimulatedLabel(name, "reject", REASONS[outcome], floor(start) / FPS, ceil(end) / FPS)


def _freeze_camera(frames: list[Image.Image], rng: np.random.Generator) -> tuple[int, int]:
    """Freeze about two seconds of `frames`, and return the frame range."""
    start, length = int(rng.integers(5, 14)), int(rng.integers(18, 23))
    frames[start : start + length] = [frames[start]] * length
    return start, start + length
