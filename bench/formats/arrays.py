"""Time and memory to read RLDS and Zarr, at ten times the episodes."""

import time
import tracemalloc
from pathlib import Path
from tempfile import TemporaryDirectory

from episodes.formats import open_dataset
from episodes.formats.frames import read_frames
from episodes.formats.signals import read_signals
from tests.formats import stores


def measure(root: Path) -> str:
    started = time.process_time()
    episodes = open_dataset(root).episodes
    listed = time.process_time()
    for episode in episodes:
        read_signals(episode)
        sum(1 for _ in read_frames(episode, episode.cameras[0]))
    read = time.process_time()
    tracemalloc.start()
    sum(1 for _ in read_frames(episodes[-1], episodes[-1].cameras[0]))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"list {listed - started:.3f} s, read {read - listed:.2f} s, {peak >> 10} kB for one"


def main() -> None:
    for name in ("write_rlds", "write_buffer"):
        # The first size pays for the imports.
        for count in (1, 20, 200):
            with TemporaryDirectory() as folder:
                getattr(stores, name)(Path(folder), [n % 20 for n in range(count)])
                figures = measure(Path(folder))
            if count > 1:
                print(f"{name.removeprefix('write_')}, {count} episodes: {figures}")


if __name__ == "__main__":
    main()
