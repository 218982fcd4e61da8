"""The memory that `keepset check` needs for a minute of footage and for an hour.

    python -m bench.check_memory

The footage is a few generated seconds of 64 x 48 at 30 frames a second, with its packets repeated.
The pictures' size adds the same to both, since only a few frames are held at a time.
"""

import json
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from bench.processes import KEEPSET, cost_of

CLIP_S = 6


def write(folder, seconds, with_tracks):
    # Imported only in a child, since a command's peak memory starts from its parent's.
    import numpy as np

    from bench.check_scale import repeat_packets
    from tests.egocentric import manifest_entry, take

    entry = manifest_entry(folder, "take", take(seconds=CLIP_S, size=(64, 48)))
    [camera] = entry["cameras"]
    repeat_packets(folder / camera["file"], folder / "long.mp4", seconds)
    camera["file"] = "long.mp4"
    entry["signals"] = entry["signals"] if with_tracks else []
    for path in (folder / signal["file"] for signal in entry["signals"]):
        np.save(path, np.concatenate([np.load(path).astype("f4")] * (seconds // CLIP_S)))
    (folder / "keepset.json").write_text(json.dumps({"episodes": [entry]}))


def main():
    for with_tracks in (False, True):
        for name, seconds in (("A minute", 60), ("An hour", 3600)):
            with tempfile.TemporaryDirectory() as folder:
                with ProcessPoolExecutor(1) as pool:
                    pool.submit(write, Path(folder), seconds, with_tracks).result()
                cost = cost_of([*KEEPSET, "check", folder])
            label = f"{name}, {'with' if with_tracks else 'without'} tracks"
            print(f"{label:25}{cost.largest_process_mb:6.0f} MB{cost.cpu_s:7.1f} CPU s", flush=True)


if __name__ == "__main__":
    main()
