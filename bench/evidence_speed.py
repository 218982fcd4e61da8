"""The CPU time of building an episode's evidence, beside decoding it once.

python -m bench.evidence_speed FOOTAGE [--repeats 5] [--long | --joining]

FOOTAGE is a folder of real 640x480 MP4s. They are cut into a minute of three cameras.
"""

import argparse
import os
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import av

from episodes.formats.episode import Camera, Column, Episode, Log
from episodes.formats.sources import Nowhere, Video
from evaluators.evidence import drawing
from evaluators.evidence.footage import Footage
from judgments.view import SeenCamera, SeenEvent, View

FPS, SECONDS, SIZE = 10, 60, (640, 480)
CAMERAS = ("top", "left_wrist", "right_wrist")
LEROBOT = {"g": "2", "crf": "30", "preset": "12"}
EVENTS_S = (7.3, 14.6, 22.1, 29.8, 41.4, 52.7)
PANELS = {
    "1 seat": ["high"],
    "3 seats": ["high"] * 3,
    "5 seats": ["high"] * 5,
    "5 seats, 2 low": ["high"] * 3 + ["low"] * 2,
}


def real_frames(paths):
    for path in cycle(paths):
        with av.open(path) as video:
            for frame in video.decode(video=0):
                yield frame.reformat(*SIZE, "yuv420p").to_ndarray()


def film(source, folder):
    paths = sorted(source.rglob("*.mp4"))
    if not paths:
        raise SystemExit(f"{source} holds no MP4.")
    frames = real_frames(paths)
    for camera in CAMERAS:
        with av.open(folder / f"{camera}.mp4", "w") as video:
            stream = video.add_stream("libsvtav1", FPS, LEROBOT)
            stream.width, stream.height = SIZE
            for pixels in islice(frames, FPS * SECONDS):
                video.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="yuv420p")))
            video.mux(stream.encode())


def loop(folder, minutes):
    """One camera's minute over and over, with no encoding."""
    with av.open(folder / "long.mp4", "w") as long:
        for minute in range(minutes):
            with av.open(folder / f"{CAMERAS[0]}.mp4") as video:
                source = video.streams.video[0]
                if not minute:
                    stream = long.add_stream_from_template(source, opaque=True)
                for packet in video.demux(source):
                    if packet.size:
                        packet.pts = packet.dts = packet.pts + minute * source.duration
                        packet.stream = stream
                        long.mux(packet)


def decode(folder):
    for camera in CAMERAS:
        with av.open(folder / f"{camera}.mp4") as video:
            video.streams.video[0].codec_context.thread_count = 1
            for _ in video.decode(video=0):
                pass


def seat(folder, cache, detail, cameras=CAMERAS, seconds=SECONDS):
    """All that a seat can ask for without naming times: the sheet and every timeline."""
    log = Log(source=Nowhere(why="Never read."), columns=[Column(name="state", role="state")])
    filmed = [Camera(name=name, source=Video(path=f"{name}.mp4")) for name in cameras]
    view = View(
        instruction="",
        fields={},
        duration_s=seconds,
        cameras=[SeenCamera(number=number, name=name) for number, name in enumerate(cameras)],
        events=[
            SeenEvent(kind=kind, time_s=time_s, stream="state", side=None)
            for kind, time_s in zip(cycle(["grasp", "release"]), EVENTS_S)
        ],
        findings=[],
        unknown=[],
        summary={},
    )
    episode = Episode(root=folder, name="bench", cameras=filmed, logs=[log], fps=FPS)
    footage = Footage(episode, view, cache)
    footage.sheet(detail)
    return 1 + sum(len(footage.timeline(stretch, detail)) for stretch in footage.stretches())


def panel(folder, details):
    with TemporaryDirectory() as cache, ThreadPoolExecutor(len(details)) as seats:
        list(seats.map(partial(seat, folder, Path(cache)), details))


def panel_without_joining(folder, details):
    """Every picture is drawn from decoded stills, and encoded again."""
    drawing._column = lambda *_: None
    panel(folder, details)


def compare_joining(folder, repeats):
    works = [partial(work, folder, PANELS["3 seats"]) for work in (panel_without_joining, panel)]
    ratios = [slow_s / fast_s for slow_s, fast_s in (side_by_side(*works) for _ in range(repeats))]
    print(f"Without joining: {median(ratios):.2f} x, from {min(ratios):.2f} to {max(ratios):.2f}")


def cpu_s(work):
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    start = time.process_time()
    work()
    return time.process_time() - start


def side_by_side(*works):
    """At once and on one core, since a shared machine's speed drifts from second to second."""
    with ThreadPoolExecutor(len(works)) as waiting:
        return list(waiting.map(partial(afresh, cpu_s), works))


def afresh(work, *arguments):
    """In a new process, so that nothing is remembered from the turn before."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


def peak_mb(folder, camera, seconds):
    with TemporaryDirectory() as cache:
        seat(folder, Path(cache), "high", [camera], seconds)
    # The peak in `getrusage` is inherited from the parent, which has been encoding.
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--long", action="store_true", help="Also the memory for 30 minutes.")
    parser.add_argument("--joining", action="store_true", help="What joining JPEGs saves.")
    given = parser.parse_args()
    with TemporaryDirectory() as name:
        folder = Path(name)
        film(given.footage, folder)
        if given.joining:
            compare_joining(folder, given.repeats)
            return
        for title, details in PANELS.items():
            works = partial(panel, folder, details), partial(decode, folder)
            runs = [side_by_side(*works) for _ in range(given.repeats)]
            ours, bare = map(median, zip(*runs, strict=True))
            ratios = [evidence_s / decoding_s for evidence_s, decoding_s in runs]
            print(
                f"{title:15} {ours:.2f} s, decoding {bare:.2f} s: {median(ratios):.2f} x, "
                f"from {min(ratios):.2f} to {max(ratios):.2f}",
                flush=True,
            )
        if given.long:
            loop(folder, 30)
            for camera, seconds in ((CAMERAS[0], SECONDS), ("long", 30 * SECONDS)):
                print(
                    f"{seconds} s of one camera: {afresh(peak_mb, folder, camera, seconds):.0f} MB"
                )


if __name__ == "__main__":
    main()
