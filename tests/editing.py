"""Datasets as teams edit them: episodes are appended, deleted and renumbered, in place."""

import shutil
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import av

from tests.footage import CAMERA, Take, joints, scene, write_lerobot, write_video

LENGTH = 12


def take(seed):
    return Take(LENGTH, frames=scene(LENGTH, seed=seed), state=joints(LENGTH) * (1 + seed / 7))


@cache
def clip(seed):
    with TemporaryDirectory() as folder:
        return write_video(Path(folder, "clip.mp4"), take(seed).frames).read_bytes()


def write_videos(root, seeds):
    """`ep0.mp4`, `ep1.mp4` and so on, in place of whatever was there."""
    shutil.rmtree(root, ignore_errors=True)
    root.mkdir(parents=True)
    for number, seed in enumerate(seeds):
        (root / f"ep{number}.mp4").write_bytes(clip(seed))
    return root


def write_robot(root, seeds, version="v3.0", *, encode_again=False):
    """A LeRobot dataset. As LeRobot does, v3.0 joins each episode's clip to the last, as it is."""
    shutil.rmtree(root, ignore_errors=True)
    write_lerobot(root, [take(seed) for seed in seeds], version=version)
    if version == "v3.0" and not encode_again:
        join(map(clip, seeds), root / f"videos/{CAMERA}/chunk-000/file-000.mp4")
    return root


def join(clips, destination):
    with TemporaryDirectory() as folder:
        listing = ["ffconcat version 1.0"]
        for number, content in enumerate(clips):
            Path(folder, f"{number}.mp4").write_bytes(content)
            listing.append(f"file {number}.mp4")
        Path(folder, "list").write_text("\n".join(listing))
        with av.open(f"{folder}/list", format="concat") as source:
            remux(source, destination)


def remux(source, destination):
    with av.open(destination, "w") as out:
        stream = out.add_stream_from_template(source.streams.video[0], opaque=True)
        stream.time_base = source.streams.video[0].time_base
        for packet in source.demux():
            if packet.size:
                packet.stream = stream
                out.mux(packet)


def encoded_again(seed, path):
    """The same take in other bytes, as after a pipeline's pass."""
    return write_video(path, take(seed).frames | 1)
