"""Run by a Python that has lerobot: record a dataset, or merge some and load the result."""

import sys
from pathlib import Path

import numpy as np
from lerobot.configs import RGBEncoderConfig
from lerobot.datasets.aggregate import aggregate_datasets
from lerobot.datasets.lerobot_dataset import LeRobotDataset

SIDE, LENGTH = 96, 11
NAMES = ["height", "width", "channels"]
FEATURES = {
    "action": {"dtype": "float32", "shape": (1,), "names": ["frame"]},
    "colour": {"dtype": "video", "shape": (SIDE, SIDE, 3), "names": NAMES},
    "range": {
        "dtype": "video",
        "shape": (SIDE, SIDE, 1),
        "names": NAMES,
        "info": {"is_depth_map": True},
    },
}


def record(root: str, codec: str) -> None:
    dataset = LeRobotDataset.create(
        "keepset/source", 10, FEATURES, root=root, rgb_encoder=RGBEncoderConfig(vcodec=codec)
    )
    rows, columns = np.mgrid[:SIDE, :SIDE]
    for number in range(2 * LENGTH):
        wave = np.sin((columns + 5 * number) / 9) * np.cos(rows / 7)
        frame = {
            "action": np.float32([number]),
            "colour": np.uint8(128 + 100 * np.dstack([wave, wave.T, -wave])),
            "range": np.uint16(900 + 400 * wave[..., None]),
        }
        dataset.add_frame(frame | {"task": "Wave"})
        if number % LENGTH == LENGTH - 1:
            dataset.save_episode(parallel_encoding=False)
    dataset.finalize()


def merge(saved: str, *roots: str) -> None:
    merged = Path(saved).with_suffix("")
    names = [f"keepset/{number}" for number in range(len(roots))]
    aggregate_datasets(names, "keepset/merged", list(map(Path, roots)), merged)
    dataset = LeRobotDataset("keepset/merged", root=merged, video_backend="pyav")
    items = [dataset[index] for index in range(len(dataset))]
    np.savez(
        saved, **{key: np.array([np.asarray(item[key]) for item in items]) for key in FEATURES}
    )


if __name__ == "__main__":
    {"record": record, "merge": merge}[sys.argv[1]](*sys.argv[2:])
