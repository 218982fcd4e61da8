"""Run by a Python that has lerobot: load a dataset, and save what the loader returns."""

import sys
from pathlib import Path

import numpy as np
from lerobot.datasets.lerobot_dataset import LeRobotDataset
from lerobot.scripts.convert_dataset_v21_to_v30 import convert_dataset

root, saved = map(Path, sys.argv[1:3])
if (root / "meta/episodes.jsonl").exists():
    convert_dataset("keepset/export", root=root, push_to_hub=False, force_conversion=True)
dataset = LeRobotDataset("keepset/export", root=root, video_backend="pyav")
items = [
    item | {key: (item[key][:, ::8, ::8] * 255).round() for key in dataset.meta.camera_keys}
    for item in (dataset[index] for index in range(len(dataset)))
]
np.savez(saved, **{key: np.array([np.asarray(item[key]) for item in items]) for key in items[0]})
