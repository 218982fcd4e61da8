"""Time and memory of an HDF5 export of every second demo, at two sizes."""

import time
import tracemalloc
from pathlib import Path
from tempfile import TemporaryDirectory

import h5py
import numpy as np

from episodes.formats import open_dataset
from episodes.writers.hdf5 import write_hdf5
from episodes.writers.pieces import Piece


def write_demos(path: Path, count: int) -> None:
    pictures = np.random.default_rng(0).integers(0, 255, (20, 64, 64, 3), np.uint8)
    path.parent.mkdir()
    with h5py.File(path, "w") as file:
        for number in range(count):
            file[f"data/demo_{number}/actions"] = np.zeros((20, 7))
            file[f"data/demo_{number}/obs/front_image"] = pictures


def main() -> None:
    for count in (40, 400):
        with TemporaryDirectory() as folder:
            write_demos(source := Path(folder, "in/demos.hdf5"), count)
            pieces = [Piece(episode) for episode in open_dataset(source).episodes[::2]]
            tracemalloc.start()
            began = time.process_time()
            write_hdf5(pieces, Path(folder, "out"))
            seconds, peak = time.process_time() - began, tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            print(
                f"{len(pieces)} demos: {seconds:.2f} s of CPU, {peak / 1e6:.2f} MB of Python's heap"
            )


if __name__ == "__main__":
    main()
