"""How `keepset check` grows: with ten times the episodes, and with a 30-minute video.

    python -m bench.check_scale REAL_VIDEO [--episodes 100]

The datasets are generated. The long video is REAL_VIDEO's packets repeated, with a 14-joint log.
"""

import argparse
import json
import math
import tempfile
from pathlib import Path

import av
import numpy as np

from bench.processes import KEEPSET, cost_of
from tests.footage import write_lerobot

LONG_S = 30 * 60
FOLLOWER_S = 0.1


def repeat_packets(source, path, seconds):
    """Write the video over and over for at least so long, and describe it."""
    with av.open(source) as original, av.open(path, "w") as long:
        stream = original.streams.video[0]
        copy = long.add_stream_from_template(stream, opaque=True)
        packets = [packet for packet in original.demux(stream) if packet.size]
        for lap in range(math.ceil(seconds / (stream.duration * stream.time_base))):
            for packet in packets:
                again = av.Packet(bytes(packet))
                again.pts, again.dts = (t + lap * stream.duration for t in (packet.pts, packet.dts))
                again.time_base, again.is_keyframe = stream.time_base, packet.is_keyframe
                again.stream = copy
                long.mux(again)
        return f"{stream.width}x{stream.height} at {float(stream.average_rate):g} fps"


def write_long_episode(source, folder):
    described = repeat_packets(source, folder / "long.mp4", LONG_S)
    times = np.arange(LONG_S * 60)[:, None] / 60
    for role, delay_s in (("action", 0), ("state", FOLLOWER_S)):
        np.save(folder / f"{role}.npy", np.sin((times - delay_s) * np.linspace(0.3, 2, 14)))
    signals = [
        {"name": role, "file": f"{role}.npy", "role": role, "fps": 60}
        for role in ("state", "action")
    ]
    episode = {"name": "long", "cameras": [{"name": "top", "file": "long.mp4"}], "signals": signals}
    (folder / "keepset.json").write_text(json.dumps({"episodes": [episode]}))
    return described


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video")
    parser.add_argument("--episodes", type=int, default=100)
    given = parser.parse_args()
    # First, since a child's peak memory starts from its parent's, and generating data takes much.
    with tempfile.TemporaryDirectory() as folder:
        described = write_long_episode(given.video, Path(folder))
        print(f"30 minutes of {described}: {cost_of([*KEEPSET, 'check', folder])}", flush=True)
    for version in ("v2.1", "v3.0"):
        costs = []
        for count in (given.episodes, 10 * given.episodes):
            with tempfile.TemporaryDirectory() as folder:
                write_lerobot(Path(folder), count, version=version)
                costs.append(cost_of([*KEEPSET, "check", folder]))
            print(f"{version}, {count} episodes: {costs[-1].wall_s:.1f} s", flush=True)
        print(f"{version}: ten times the episodes takes {costs[1].wall_s / costs[0].wall_s:.1f} x")


if __name__ == "__main__":
    main()
