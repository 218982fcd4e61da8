"""Time and memory to read ROS bags, at one size and at ten times it.

Run with `python -m bench.formats.bags`. Memory is the peak of Python's own allocations.
"""

import time
import tracemalloc
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from episodes.formats.discover import open_dataset
from episodes.formats.frames import read_frames

IMAGE = "sensor_msgs/msg/Image"
SIDE = 96
# Episodes, and the frames of each.
SIZES = ((1, 60), (10, 60), (1, 600))


def write(path: Path, kind: str, frames: int) -> None:
    is_ros1 = kind == "ROS 1"
    store = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.LATEST)
    writer: Any
    if is_ros1:
        writer = rosbag1.Writer(path.with_suffix(".bag"))
    else:
        writer = rosbag2.Writer(path, version=9)
        if kind == "SQLite, zstd":
            writer.set_compression(rosbag2.CompressionMode.FILE, rosbag2.CompressionFormat.ZSTD)
    types: dict[str, Any] = store.types
    stamp = types["builtin_interfaces/msg/Time"](0, 0)
    header = types["std_msgs/msg/Header"](*[0] * is_ros1, stamp, "")
    serialize = store.serialize_ros1 if is_ros1 else store.serialize_cdr
    rng = np.random.default_rng(0)
    with writer:
        connection = writer.add_connection("/camera", IMAGE, typestore=store)
        for step in range(frames):
            pixels = rng.integers(0, 256, SIDE * SIDE * 3, np.uint8)
            image = types[IMAGE](header, SIDE, SIDE, "rgb8", 0, SIDE * 3, pixels)
            writer.write(connection, 10**18 + step * 10**8, serialize(image, IMAGE))


def read(root: Path) -> int:
    episodes = open_dataset(root).episodes
    return sum(1 for one in episodes for _ in read_frames(one, one.cameras[0]))


def main() -> None:
    for kind in ("ROS 1", "SQLite", "SQLite, zstd"):
        for episodes, frames in SIZES:
            with TemporaryDirectory() as folder:
                for number in range(episodes):
                    write(Path(folder, f"take{number}"), kind, frames)
                count = read(Path(folder))
                tracemalloc.start()
                read(Path(folder))
                peak = tracemalloc.get_traced_memory()[1] / 1e6
                tracemalloc.stop()
                start = time.process_time()
                read(Path(folder))
                spent = time.process_time() - start
            print(f"{kind}: {episodes} episodes, {count} frames, {spent:.2f} s, {peak:.1f} MB")


if __name__ == "__main__":
    main()
