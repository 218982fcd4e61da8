"""Time and memory to list folders of cameras, folders of pictures and a manifest by pattern."""

import os
import time
import tracemalloc
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from episodes.formats import open_dataset
from tests.footage import png, scene, write_video

PATTERN = """episodes:
  - name: "{id}"
    fps: 10
    cameras: [{name: wrist, file: "{id}/wrist.mp4"}]
    signals: [{name: joints, file: "{id}/log.npz", key: qpos}]
"""
FILES = {
    "cameras": {"top.mp4": "a.mp4", "wrist.mp4": "a.mp4"},
    "pictures": {f"{number}.png": "a.png" for number in range(10)},
    "pattern": {"wrist.mp4": "a.mp4", "log.npz": "a.npz"},
}


def lay_out(scratch, kind, count):
    root = scratch / f"{kind}-{count}"
    for number in range(count):
        (root / str(number)).mkdir(parents=True)
        for name, original in FILES[kind].items():
            os.link(scratch / original, root / str(number) / name)
    if kind == "pattern":
        (root / "keepset.yaml").write_text(PATTERN)
    return root


def measure(root):
    start = time.process_time()
    count = len(open_dataset(root).episodes)
    spent_s = time.process_time() - start
    tracemalloc.start()
    open_dataset(root)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{count:>5,} episodes, {spent_s:.2f} s of CPU, {peak / 1e6:.1f} MB at most"


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        write_video(scratch / "a.mp4", scene(3))
        (scratch / "a.png").write_bytes(png(scene(1)[0]))
        np.savez(scratch / "a.npz", qpos=np.zeros((3, 7)))
        for kind in FILES:
            for count in (100, 1000):
                print(f"{kind:<9}", measure(lay_out(scratch, kind, count)))
