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


def ratios(costs, other, measure):
    """Turn by turn, since a shared machine's speed drifts."""
    pairs = zip(costs["keepset"], costs[other], strict=True)
    found = [getattr(ours, measure) / getattr(theirs, measure) for ours, theirs in pairs]
    return f"median {median(found):.2f}, from {min(found):.2f} to {max(found):.2f}"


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
    print("CPU against decoding:", ratios(costs, "decoding", "cpu_s"))
    if given.physlint:
        print("Wall time against physlint:", ratios(costs, "physlint", "wall_s"))


if __name__ == "__main__":
    main()
