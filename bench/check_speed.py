"""`keepset check` beside bare decoding and physlint, taking turns in one run.

python -m bench.check_speed DATASET [--physlint PROGRAM] [--repeats 5]
"""

import argparse
import sys
from collections import defaultdict
from statistics import median

from bench.processes import KEEPSET, cost_of

DECODE = """
import sys, av
from pathlib import Path
for path in sorted(Path(sys.argv[1]).rglob("*.mp4")):
    with av.open(path) as video:
        video.streams.video[0].codec_context.thread_count = 1
        for frame in video.decode(video=0):
            pass
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--physlint", help="The program, installed from PyPI as physlint[video].")
    parser.add_argument("--repeats", type=int, default=5)
    given = parser.parse_args()
    commands = {
        "decoding": [sys.executable, "-c", DECODE, given.dataset],
        "keepset": [*KEEPSET, "check", given.dataset],
    }
    if given.physlint:
        commands["physlint"] = [given.physlint, "check", given.dataset, "--offline"]

    costs = defaultdict(list)
    for _ in range(given.repeats):
        for name, command in commands.items():
            costs[name].append(cost_of(command))
    cpu = {name: median(cost.cpu_s for cost in runs) for name, runs in costs.items()}
    wall = {name: median(cost.wall_s for cost in runs) for name, runs in costs.items()}
    for name in commands:
        print(f"{name:9} {cpu[name]:6.2f} CPU s {wall[name]:6.2f} s")
    print(f"CPU against decoding: {cpu['keepset'] / cpu['decoding']:.2f}")
    if given.physlint:
        print(f"Wall time against physlint: {wall['keepset'] / wall['physlint']:.2f}")


if __name__ == "__main__":
    main()
