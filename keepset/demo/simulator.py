"""A dataset of simulated pick-and-place attempts, and the simulator's labels for it.

What went wrong shows only where it would on a real rig: in the picture and the gripper reading.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from math import ceil, floor
from pathlib import Path

import numpy as np
from PIL import Image

from keepset.demo.camera import BLOCKS, film
from keepset.demo.physics import FPS, Attempt, Outcome, attempt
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


@dataclass(frozen=True)
class SimulatedLabel:
    episode: str
    verdict: str
    reason: str | None = None
    start_s: float | None = None
    end_s: float | None = None


def write_dataset(folder: Path, *, episodes: int, seed: int) -> list[SimulatedLabel]:
    """Write a LeRobot v2.1 dataset. Each episode depends only on the seed and its own index."""
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as threads:
        recorded = list(threads.map(partial(_record, folder, seed), range(episodes)))
    tasks = [f"Put the {colour} block in the bin." for colour in BLOCKS]
    write_meta(folder, tasks, [(task_index, stats) for _, task_index, stats in recorded])
    return [label for label, _, _ in recorded]


def _record(folder: Path, seed: int, index: int) -> tuple[SimulatedLabel, int, Stats]:
    rng = np.random.default_rng([seed, index])
    outcome = list(SHARES)[rng.choice(len(SHARES), p=list(SHARES.values()))]
    task_index = int(rng.integers(len(BLOCKS)))
    motion = attempt(outcome, rng)
    frames = list(film(motion, list(BLOCKS)[task_index], rng))

    name = f"episode_{index:06d}"
    label = _label(name, outcome, motion)
    if outcome is Outcome.PLACED and rng.random() < FAULTY_SHARE:
        start, end = _break_camera(frames, rng)
        label = SimulatedLabel(name, "reject", "recording_fault", start / FPS, end / FPS)
    return label, task_index, write_episode(folder, index, task_index, motion, frames)


def _label(name: str, outcome: Outcome, motion: Attempt) -> SimulatedLabel:
    if outcome not in REASONS or motion.mishap_s is None:
        return SimulatedLabel(name, "keep")
    start, end = (FPS * seconds for seconds in motion.mishap_s)
    return SimulatedLabel(name, "reject", REASONS[outcome], floor(start) / FPS, ceil(end) / FPS)


def _break_camera(frames: list[Image.Image], rng: np.random.Generator) -> tuple[int, int]:
    """Freeze or black out about two seconds of `frames`, and return the frame range."""
    start, length = int(rng.integers(5, 14)), int(rng.integers(18, 23))
    shown = frames[start] if rng.random() < 0.5 else Image.new("RGB", frames[start].size)
    frames[start : start + length] = [shown] * length
    return start, start + length
